"""Routes for uploads. A file comes in parts, so that it passes any proxy, and can go on after a break."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import APIRouter, HTTPException, Path, Query, Request

from ...broadcast.api.middleware import UPLOADS_PATH
from ...broadcast.api.routes.auth import Arbiter
from .limits import NoRoom, UploadTooLarge
from .queue import UploadQueue
from .schemas import UploadForm, UploadReport


def upload_routes(queue: UploadQueue) -> APIRouter:
    routes = APIRouter(prefix=UPLOADS_PATH, tags=["Uploads"])

    def require_upload(upload: str) -> None:
        if not queue.has(upload):
            raise HTTPException(404, "there is no such upload; it may have been cancelled")

    @routes.get("")
    async def uploads(_: Arbiter) -> list[UploadReport]:
        """The uploads that are under way, and those of the last week, the latest first."""
        return queue.reports()

    @routes.post("", status_code=201)
    async def announce_upload(staff: Arbiter, form: UploadForm) -> UploadReport:
        """Begins an upload, or goes on with an unfinished one of the same files: see `received`."""
        with _refusing_for_size():
            return await queue.announce(staff.name, form)

    @routes.put("/{upload}/files/{file}", status_code=204)
    async def send_part(
        request: Request,
        _: Arbiter,
        upload: str,
        file: Annotated[int, Path(ge=0)],
        offset: Annotated[int, Query(ge=0)] = 0,
    ) -> None:
        """Takes up to 4 MiB of a file as the body. Files count from 0. The last part puts the upload in the queue."""
        require_upload(upload)
        with _refusing_for_size():
            await queue.receive(upload, file, offset, await request.body())

    @routes.delete("/{upload}", status_code=204)
    async def delete_upload(_: Arbiter, upload: str) -> None:
        """Cancels an upload, or takes one that has ended off the list. Its games stay in the archive."""
        require_upload(upload)
        await queue.delete(upload)

    return routes


@contextmanager
def _refusing_for_size() -> Iterator[None]:
    try:
        yield
    except UploadTooLarge as error:
        raise HTTPException(413, str(error)) from error
    except NoRoom as error:
        raise HTTPException(507, str(error)) from error
