"""Where phones and OBS send video (WHIP, RFC 9725). A camera's key opens these routes and no others."""

import secrets
import time
from collections import OrderedDict
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from ...game.errors import BoardcastError
from ..cameras import Camera, Offer, PhoneForm, PhoneReport, Room, Taken
from ..registry import Registry

SDP = "application/sdp"
PERIOD = 60
"""Seconds over which the two limits below are counted."""
MAX_WRONG_KEYS = 10
"""From one address."""
MAX_OFFERS = 30
"""With one key."""
MAX_TALLIES = 4096
CORS = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Allow-Methods": "POST, DELETE",
    "Access-Control-Allow-Headers": "Authorization, Content-Type",
    "Access-Control-Expose-Headers": "Location",
}
"""Any page may send, as WHIP asks: the key is no cookie, so only one that was given it can."""

_bearer = HTTPBearer(auto_error=False, scheme_name="CameraKey", description="A camera's key.")


class Tally:
    """Counts attempts by who made them, and answers 429 to those over the limit."""

    def __init__(self, limit: int, refusal: str) -> None:
        self._limit, self._refusal = limit, refusal
        self._counts: OrderedDict[object, tuple[float, int]] = OrderedDict()

    def count(self, who: object) -> None:
        now = time.monotonic()
        since, count = self._counts.pop(who, (now, 0))
        self._counts[who] = since, count = (since, count + 1) if now - since < PERIOD else (now, 1)
        if len(self._counts) > MAX_TALLIES:
            self._counts.popitem(last=False)
        if count > self._limit:
            raise HTTPException(429, self._refusal, {"Retry-After": str(int(since + PERIOD - now) + 1), **CORS})


def whip_routes(registry: Registry, room: Room) -> APIRouter:
    router = APIRouter(prefix="/whip")
    wrong_keys = Tally(MAX_WRONG_KEYS, "too many wrong keys; wait a minute")
    offers = Tally(MAX_OFFERS, "this camera reconnects too often; wait a minute")

    async def keyed(request: Request, given: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]) -> int:
        # A right key is never shut out: phones may share an address with a stale one, and 128 bits are not guessed.
        key = given.credentials.encode() if given else b""
        for camera in registry.all(Camera):
            if camera.key and secrets.compare_digest(camera.key.encode(), key):
                return camera.id
        wrong_keys.count(request.client and request.client.host)
        raise HTTPException(401, "this is no camera's key", {"WWW-Authenticate": "Bearer", **CORS})

    @router.post("/video", status_code=201, response_class=Response)
    async def start_sending(request: Request, camera: Annotated[int, Depends(keyed)]) -> Response:
        """Takes an SDP offer of VP8 or H.264, and gives the answer. Sound is not received."""
        if request.headers.get("Content-Type", "").partition(";")[0].strip().lower() != SDP:
            raise HTTPException(415, f"an offer must be sent as {SDP}", CORS)
        offers.count(camera)
        sender, receiver = (request.scope[end][0] for end in ("client", "server"))
        offer = Offer((await request.body()).decode(errors="replace"), sender, receiver)
        try:
            session, answer = await room.answer(camera, offer)
        except Taken:
            raise HTTPException(409, "another device is sending with this key", CORS) from None
        except BoardcastError as error:
            raise HTTPException(400, str(error), CORS) from None
        return Response(answer, 201, {"Location": f"/whip/video/{session}", **CORS}, SDP)

    @router.delete("/video/{session}", response_class=Response)
    async def stop_sending(session: str, camera: Annotated[int, Depends(keyed)]) -> Response:
        if not await room.hang_up(camera, session):
            raise HTTPException(404, "there is no such session", CORS)
        return Response(headers=CORS)

    @router.api_route("/video", methods=["GET", "OPTIONS"], include_in_schema=False)
    @router.api_route("/video/{session}", methods=["GET", "OPTIONS"], include_in_schema=False)
    async def describe() -> Response:
        return Response(status_code=204, headers={"Accept-Post": SDP, **CORS})

    @router.post("/status")
    async def phone_status(form: PhoneForm, camera: Annotated[int, Depends(keyed)]) -> PhoneReport:
        """A phone tells of its battery, and is told how well it sees."""
        return await room.hear(camera, form)

    return router
