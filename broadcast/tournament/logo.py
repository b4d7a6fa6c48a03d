"""Turns an uploaded picture into an event's logo."""

import base64
import hashlib
import io

from PIL import Image, ImageOps

from ...game.errors import BoardcastError
from ..schemas.documents import EventLogo

LOGO_SIZE = (480, 160)
"""A logo is shrunk to fit these pixels."""
MAX_PIXELS = 25_000_000
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF")
_TOO_LARGE = f"a logo may have at most {MAX_PIXELS // 10**6} megapixels"


def logo_of_file(event: int, content: bytes) -> EventLogo:
    """Shrink a picture to a PNG with no metadata. This blocks. Raises BoardcastError if it cannot be read."""
    try:
        with Image.open(io.BytesIO(content), formats=_FORMATS) as opened:
            if opened.width * opened.height > MAX_PIXELS:
                raise BoardcastError(_TOO_LARGE)
            picture = ImageOps.exif_transpose(opened).convert("RGBA")
    except Image.DecompressionBombError:
        raise BoardcastError(_TOO_LARGE) from None
    except (OSError, ValueError, SyntaxError):
        raise BoardcastError("a logo must be a whole PNG, JPEG, WebP or GIF file") from None

    picture.thumbnail(LOGO_SIZE)
    picture.info.clear()
    png = io.BytesIO()
    picture.save(png, "PNG")
    digest = hashlib.blake2b(png.getvalue(), digest_size=6).hexdigest()
    return EventLogo(id=event, png=base64.b64encode(png.getvalue()).decode(), digest=digest)
