"""Tells from the sizes of a video's packets that something moves, without decoding them.

It works for an encoder that spends bits as the picture needs them. At a constant bit rate, motion seldom shows.
"""

from collections import deque

import av

WINDOW = 8
"""Packets whose sizes are summed, which evens out the pattern of B-frames and the swings of rate control."""
REMEMBERED_GROUPS = 6
MAX_GROUP_PACKETS = 1000
"""Some streams have no key frame but the first."""
MIN_RATIO = 1.25
"""Motion is a sum this many times the largest that a still picture gave."""
MIN_KEY_FRAME_SHARE = 0.02
"""It must also exceed that by this share of a key frame, since a picture with no noise gives packets of a few bytes."""


class PacketSizeMonitor:
    """Compares each packet with those at the same place in earlier groups of pictures in which no board changed.

    The place matters, since encoders spend more or less on the frames that follow a key frame.
    """

    def __init__(self) -> None:
        self._still_groups: deque[list[int]] = deque(maxlen=REMEMBERED_GROUPS)
        self._last_group: list[int] | None = None
        self._group: list[int] = []
        """The sum of the window at each packet since the key frame."""
        self._group_has_motion = True
        self._window: deque[int] = deque(maxlen=WINDOW)
        self._key_frame_size = 0

    def shows_motion(self, packet: av.Packet) -> bool:
        """Take the next packet, and return whether it is larger than a still picture would make it."""
        if packet.is_keyframe:
            self._last_group = None if self._group_has_motion else self._group
            self._group = []
            self._group_has_motion = False
            self._window.clear()
            self._key_frame_size = packet.size
            return False
        if len(self._group) >= MAX_GROUP_PACKETS:
            return False

        place = len(self._group)
        self._window.append(packet.size)
        self._group.append(sum(self._window))
        usual = [group[place] for group in self._still_groups if place < len(group)]
        if not usual:
            return False
        return self._group[place] > MIN_RATIO * max(usual) + MIN_KEY_FRAME_SHARE * self._key_frame_size

    def mark_moving(self) -> None:
        """Note that a board is changing, so that this group is not taken for a still one."""
        self._group_has_motion = True

    def mark_last_group_still(self) -> None:
        """Note that the key frame which has just been given shows no change."""
        if self._last_group:
            self._still_groups.append(self._last_group)
