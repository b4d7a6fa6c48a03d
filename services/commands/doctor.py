"""`boardcast doctor`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from .options import Data, Mqtt, Relay, Weights


def doctor(
    camera: Annotated[
        list[str] | None, typer.Option(metavar="SOURCE", help="As for `serve`. The console's are checked too.")
    ] = None,
    data: Data = None,
    url: Annotated[
        list[str] | None, typer.Option("--url", metavar="URL", help="A running Boardcast, or a role's port.")
    ] = None,
    redis: Annotated[
        str | None, typer.Option(metavar="URL", envvar="BOARDCAST_REDIS", help="The roles' Redis.")
    ] = None,
    mqtt: Mqtt = None,
    relay: Relay = None,
    weights: Weights = None,
    device: Annotated[str, typer.Option(metavar="NAME", help="As for `worker`.")] = "auto",
    precision: Annotated[str, typer.Option(metavar="NAME", help="As for `worker`.")] = "auto",
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="PART", help="data, servers, cameras, device or speed.", show_default="all"),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Check the data folder, servers, cameras and this machine's speed, and say what to do about any fault."""
    from ..database import data_folder
    from ..doctor.examination import Examination

    servers = redis, mqtt, url or (), relay or ()
    findings = []
    for finding in Examination(data_folder(data), camera or (), *servers, weights, device, precision).findings(
        only or ()
    ):
        findings.append(finding)
        if not as_json:
            typer.echo(finding.line())
    is_well = all(finding.verdict != "fail" for finding in findings)
    if as_json:
        typer.echo(json.dumps({"ok": is_well, "checks": list(map(asdict, findings))}))
    if not is_well:
        raise typer.Exit(1)
