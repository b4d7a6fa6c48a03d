"""`boardcast doctor`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from .options import DataOption, EngineOption, MqttOption, RelayOption, WeightsOption


def doctor(
    camera: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SOURCE", help="A camera to check, as for `serve`. The console's cameras are checked too."
        ),
    ] = None,
    data: DataOption = None,
    url: Annotated[
        list[str] | None,
        typer.Option("--url", metavar="URL", help="A running Boardcast server to check, or a role's --port."),
    ] = None,
    redis: Annotated[
        str | None,
        typer.Option(metavar="URL", envvar="BOARDCAST_REDIS", help="The Redis server that all roles share."),
    ] = None,
    mqtt: MqttOption = None,
    relay: RelayOption = None,
    weights: WeightsOption = None,
    engine: EngineOption = None,
    device: Annotated[str, typer.Option(metavar="NAME", help="The device to check, as for `worker`.")] = "auto",
    precision: Annotated[str, typer.Option(metavar="NAME", help="The precision to check, as for `worker`.")] = "auto",
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PART", help="Check only data, servers, cameras, engine, device or speed.", show_default="all"
        ),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Check the data folder, servers, cameras, engine and this machine's speed, and say how to fix any problem."""
    from ..doctor.checks import DoctorChecks
    from ..storage.database import data_folder

    checks = DoctorChecks(
        data=data_folder(data),
        cameras=camera or (),
        redis=redis,
        mqtt=mqtt,
        urls=url or (),
        relays=relay or (),
        weights=weights,
        engine=engine,
        device=device,
        precision=precision,
    )
    findings = []
    for finding in checks.findings(only or ()):
        findings.append(finding)
        if not as_json:
            typer.echo(finding.line())

    passed = all(finding.verdict != "fail" for finding in findings)
    if as_json:
        typer.echo(json.dumps({"ok": passed, "checks": [asdict(finding) for finding in findings]}))
    if not passed:
        raise typer.Exit(1)
