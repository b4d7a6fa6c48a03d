"""The limits around aiortc. tests/services/cameras has it with real senders."""

import threading
from types import SimpleNamespace

import pytest
from aiortc.jitterbuffer import JitterFrame
from aiortc.rate import BandwidthUsage, RemoteBitrateEstimator
from boardcast.stream.sources.webrtc.decoder import MAX_BACKLOG, WebRtcDecoder
from boardcast.stream.sources.webrtc.ice import MAX_CANDIDATES, filter_candidates, media_addresses
from hypothesis import given
from hypothesis import strategies as st

SENDER = "192.168.1.9"
hosts = st.lists(
    st.sampled_from([SENDER, "127.0.0.1", "10.0.0.1", "224.0.0.251", "phone.local", ""]) | st.ip_addresses().map(str)
)


@given(hosts, st.sampled_from(["\n", "\r\n", "\r"]))
def test_an_offer_keeps_no_address_but_its_sender_s(hosts, newline):
    lines = ["v=0", *(f"a=candidate:1 1 udp 1 {host} 9 typ host" for host in hosts), "a=end-of-candidates", "a=mid:0"]
    first, *candidates, last = filter_candidates(newline.join(lines), SENDER, through_nat=False).splitlines()
    assert (first, last) == ("v=0", "a=mid:0")
    assert [line.split()[4] for line in candidates] == [SENDER] * min(hosts.count(SENDER), MAX_CANDIDATES)


def test_video_is_taken_only_where_the_server_listens():
    assert media_addresses("127.0.0.1", "127.0.0.1") == ["127.0.0.1"]
    assert media_addresses("0.0.0.0", "192.168.1.5") == ["192.168.1.5"]


def stand_in_receiver():
    return SimpleNamespace(
        _RTCRtpReceiver__decoder_error=threading.Event(),
        _RTCRtpReceiver__remote_bitrate_estimator=RemoteBitrateEstimator(),
    )


@pytest.mark.parametrize(
    ("fps", "before", "after"),
    [(2, 1_500_000, 1_020_000), (2, 400_000, 400_000), (10, 1_500_000, 204_000)],
    ids=["still board", "never raised", "stalled network"],
)
def test_congestion_cuts_a_still_phone_s_allowance_no_more_than_a_busy_one_s(fps, before, after):
    receiver = stand_in_receiver()
    decoder = WebRtcDecoder(receiver, None)
    for number in range(20):
        decoder.put((SimpleNamespace(name="VP8"), JitterFrame(bytes(15_000), number * 90_000 // fps)))

    control = receiver._RTCRtpReceiver__remote_bitrate_estimator.rate_control
    control.set_estimate(before, 0)
    assert control.update(BandwidthUsage.OVERUSING, 240_000, 500) == after


def test_a_decoder_that_falls_behind_drops_its_backlog_and_asks_for_a_key_frame():
    receiver = stand_in_receiver()
    queue = WebRtcDecoder(receiver, None)
    for _ in range(MAX_BACKLOG + 4):
        queue.put((SimpleNamespace(name="VP8"), JitterFrame(b"\x01" * 40, 0)))
    thread = threading.Thread(target=queue.get)
    thread.start()
    assert receiver._RTCRtpReceiver__decoder_error.wait(60)
    queue.put(None)
    thread.join()
    assert 1 <= queue.failures <= 3
