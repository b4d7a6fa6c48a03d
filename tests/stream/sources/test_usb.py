"""USB cameras, with stand-ins that behave as OpenCV's source does on each system."""

import itertools
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from boardcast.game.errors import BoardcastError
from boardcast.stream.sources import usb, usb_devices
from boardcast.stream.sources.factory import open_source

from tests.support.games import write_video

MJPEG = cv2.VideoWriter.fourcc(*"MJPG")


class DirectShow:
    """`grab` does not wait, and a new size comes in the default format."""

    def __init__(self):
        self.settings = {}
        self.frames_waited_for = 0

    def isOpened(self):
        return True

    def set(self, name, value):
        self.settings.pop(cv2.CAP_PROP_FOURCC, None)
        self.settings[name] = value

    def grab(self):
        return True

    def retrieve(self):
        self.frames_waited_for += 1
        return True, np.zeros((2, 2, 3), np.uint8)

    def release(self):
        pass


class MacOs:
    """Opening a camera fails until the user has answered a prompt, which only the main thread can show."""

    def __init__(self, allows):
        self.allows = allows
        self.tries_since_prompt = None

    def open(self, number, backend):
        if self.tries_since_prompt is not None:
            self.tries_since_prompt += 1
        elif threading.current_thread() is threading.main_thread():
            self.tries_since_prompt = 0
        is_open = self.allows and number == 0 and (self.tries_since_prompt or 0) > 3
        capture = DirectShow()
        capture.isOpened = lambda: is_open
        return capture


@pytest.fixture
def pretend(monkeypatch):
    def use(platform, open_capture):
        for module in (usb, usb_devices):
            monkeypatch.setattr(module, "sys", SimpleNamespace(platform=platform))
        monkeypatch.setattr(cv2, "VideoCapture", open_capture)

    monkeypatch.setattr(usb, "_prompt_deadline", None)
    monkeypatch.setattr(usb, "PROMPT_POLL_INTERVAL", 0.001)
    return use


def test_on_windows_each_turn_waits_for_a_frame_though_it_is_not_wanted(pretend):
    capture = DirectShow()
    pretend("win32", lambda *_: capture)
    assert len(list(itertools.islice(usb.usb_connection(0), 50))) == capture.frames_waited_for == 50


def test_on_windows_the_format_outlasts_the_change_of_size(pretend):
    capture = DirectShow()
    pretend("win32", lambda *_: capture)
    next(usb.usb_connection(0))
    assert capture.settings == {
        cv2.CAP_PROP_FRAME_WIDTH: 1280,
        cv2.CAP_PROP_FRAME_HEIGHT: 720,
        cv2.CAP_PROP_FOURCC: MJPEG,
    }


def test_on_macos_the_first_use_waits_for_the_user_s_permission(pretend):
    pretend("darwin", MacOs(allows=True).open)
    source = open_source(0)
    source.connect_and_wait()
    source.stop()
    assert source.newest.size == (2, 2)


def test_on_macos_the_main_thread_shows_the_prompt_that_the_console_s_list_needs(pretend):
    pretend("darwin", MacOs(allows=True).open)
    with ThreadPoolExecutor(1) as server_thread:
        server_thread.submit(usb.ask_for_camera_access).result()
        listed = server_thread.submit(usb_devices.usb_cameras)
        usb.show_requested_prompt()
    assert listed.result() == {"0": "Camera 0"}


def test_on_macos_a_refusal_names_the_privacy_setting(pretend, monkeypatch):
    monkeypatch.setattr(usb, "PROMPT_TIMEOUT", 0.05)
    pretend("darwin", MacOs(allows=False).open)
    with pytest.raises(BoardcastError, match="System Settings, Privacy & Security, Camera"):
        open_source(0).connect_and_wait()


@pytest.mark.skipif(sys.platform != "linux", reason="names a Linux device")
def test_a_missing_usb_camera_is_named():
    with pytest.raises(BoardcastError, match=r"^cannot reach camera 97: there is no /dev/video97$"):
        open_source("97").connect_and_wait()


def test_a_usb_connection_gives_pictures_until_the_device_stops(tmp_path, monkeypatch):
    """A file stands in for the device."""
    clip = write_video(tmp_path / "clip.mp4", seconds=1)
    monkeypatch.setattr(usb, "open_usb", lambda _: cv2.VideoCapture(str(clip)))
    shapes = []
    with pytest.raises(BoardcastError, match="unplugged"):
        shapes.extend(picture.fetch().shape for picture in usb.usb_connection(0))
    assert shapes == [(64, 96, 3)] * 25


@pytest.mark.skipif(sys.platform != "linux", reason="names Linux devices")
def test_usb_cameras_are_listed_once_each_by_their_port(tmp_path, monkeypatch):
    """Folders stand in for the kernel's."""
    monkeypatch.setattr(usb_devices, "DEV_FOLDER", tmp_path)
    monkeypatch.setattr(usb_devices, "SYSFS_FOLDER", tmp_path / "class")
    for number, index in enumerate("010"):
        node = tmp_path / "class" / f"video{number}"
        node.mkdir(parents=True)
        (node / "index").write_text(f"{index}\n")
        (node / "name").write_text("Webcam\n")
    link = tmp_path / "v4l" / "by-path" / "usb-0:1"
    link.parent.mkdir(parents=True)
    link.symlink_to("../../video0")
    assert usb_devices.usb_cameras() == {str(link): "Webcam (video0)", str(tmp_path / "video2"): "Webcam (video2)"}
