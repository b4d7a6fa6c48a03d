"""Routes for the commentator's desk, and for what it and the server's own choice put on air."""

from fastapi import APIRouter

from ...commentary.desk import Desk
from ...schemas.commentary import AnalysisForm, DeskReport, DeskView, FeaturedForm, OnAir
from ..context import Audiences
from .auth import Anyone, AnyStaff


def desk_routes(audiences: Audiences, desks: dict[DeskView, Desk]) -> APIRouter:
    """Each audience has its own desk, since neither a cut nor a variation may reveal what is still behind the delay."""
    routes = APIRouter(prefix="/api", tags=["Commentary"])

    def directed(view: DeskView) -> list[Desk]:
        return [desks[view]] if audiences.public.delay else list(desks.values())

    @routes.get("/featured")
    async def featured(caller: Anyone) -> OnAir:
        """The board on air, why, and the desk's analysis. The server announces its own cuts a few seconds ahead."""
        return desks["public" if caller is None else "staff"].on_air()

    @routes.get("/desk")
    async def desk(_: AnyStaff, view: DeskView = "staff") -> DeskReport:
        """The boards ranked with their reasons, and the feed of blunders, traps ahead, time trouble and results."""
        report = desks[view].report(audiences.public.hub)
        if desks["public"] not in directed(view):
            return report
        return report.model_copy(update={"public_board": desks["public"].on_air().board})

    @routes.put("/desk/featured", status_code=204)
    async def take(_: AnyStaff, form: FeaturedForm, view: DeskView = "staff") -> None:
        """Cuts overlays on `auto` to a board, and holds it there or releases it."""
        for each in directed(view):
            each.take(form.board, hold=form.hold)

    @routes.put("/desk/analysis", status_code=204)
    async def analyse(_: AnyStaff, form: AnalysisForm, view: DeskView = "staff") -> None:
        """Has a board's overlays mirror a variation and arrows, for as long as someone asks for `/api/desk`."""
        for each in directed(view):
            each.analyse(form)

    @routes.delete("/desk/analysis", status_code=204)
    async def return_to_live(_: AnyStaff, view: DeskView = "staff") -> None:
        """Ends the analysis."""
        for each in directed(view):
            each.end_analysis()

    return routes
