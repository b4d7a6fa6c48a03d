"""The interface between `ReconnectingSource` and each kind of camera."""

from collections.abc import Callable, Generator
from typing import NamedTuple

from .frame import Pixels


class CameraPicture(NamedTuple):
    fetch: Callable[[], Pixels]
    """Returns the pixels. It is called at once or not at all."""
    held_since: float | None = None
    """The capture time of a picture that was held back undecoded. Any other has only just come."""
    unchanged: bool = False
    """See `Frame.unchanged`."""


CameraConnection = Generator[CameraPicture, None, None]
"""One connection to a camera. When it ends, the generator raises BoardcastError with the cause."""

PICTURE_TIMEOUT = 20.0
"""Seconds to wait for a picture. A stream gives none until a key frame comes, and some cameras send few of those."""
STREAM_ENDED = "the stream ended"
LOGIN_REFUSED = (
    "the user name or password was refused "
    "(after a few wrong tries, a camera may lock out the right one for half an hour)"
)
