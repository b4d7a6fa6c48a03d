"""Turns pydantic's errors into sentences that name a field as the console does, and say what it takes.

The allowed values come from the JSON Schema, since an error holds only the one limit that was broken. The value that
was sent is never quoted: it may be a password.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel, ValidationError

Schema = Mapping[str, Any]
Error = Mapping[str, Any]
Location = Sequence[int | str]

LABELS = {
    "after": "the moves to try",
    "advice": "the switch for suggestions",
    "before": "the start of the page",
    "board": "the board's number",
    "boards": "the tables",
    "broadcast": "the Lichess round",
    "camera": "the camera's number",
    "charging": "whether it is charging",
    "delay_minutes": "the delay in minutes",
    "drop": "whether to drop later moves",
    "elo": "the rating",
    "entry": "the journal entry's number",
    "event": "the event's number",
    "fen": "the FEN",
    "file": "the file's number",
    "fide_id": "the FIDE id",
    "first": "the first table",
    "from": "the first day",
    "from_start": "whether to begin at the starting position",
    "game": "the game's number",
    "index": "the number of earlier half-moves",
    "keep": "the part that keeps the names",
    "last": "the last table",
    "level": "the battery's level",
    "new_key": "whether to make a new code",
    "no_result": "whether to sign with no result",
    "notice": "the notice's text",
    "number": "the round's number",
    "outline": "the corners",
    "pairing": "the pairing's number",
    "paused": "whether the board is paused",
    "phone_url": "the address in the QR codes",
    "picture_days": "the days that pictures are kept",
    "player": "the player",
    "ply": "the number of half-moves",
    "public_pictures": "the switch for public pictures",
    "renumber": "whether to number the boards afresh",
    "round": "the round's id",
    "round_id": "the round's id",
    "scale": "the rating scale",
    "sensor": "the sensor board's file",
    "sensor_game": "the game in the sensor board's file",
    "site": "the place",
    "stun": "the STUN server",
    "to": "the last day",
    "white": "White",
    "black": "Black",
    "withhold_advice": "the switch that withholds suggestions",
}
"""By the field's name. Any other field is called by its name, with spaces for underscores."""
ITEM_LABELS = {
    "boards": "each table's number",
    "outline": "each corner",
    "files": "each file",
    "pairings": "each pairing",
}
"""What a list's items are called, by the list's name."""
SIDES = ("white", "black")
NOT_JSON = "the request is not valid JSON"
_FIELD_NAME = re.compile(r"[a-z_]{1,30}")


def explain_invalid(error: ValidationError, model: type[BaseModel]) -> str:
    """The main fault that `model` found, as a sentence with no capital and no full stop."""
    first = main_error(error.errors())
    schema = model.model_json_schema()
    return explain_error(first, first["loc"], schema, schema)


def main_error(errors: Sequence[Error]) -> Error:
    """The first error, unless a field is misspelt: that also leaves the right one missing, and is the cause."""
    for error in errors:
        if error["type"] == "extra_forbidden":
            return error
    return errors[0]


def explain_error(error: Error, location: Location, schema: Schema, document: Schema) -> str:
    """As `explain_invalid`, for an error at `location` inside `schema`, whose references lead into `document`."""
    if error["type"] == "json_invalid":
        return NOT_JSON
    if error["type"] == "value_error":  # Our own validators write their own sentences.
        return str(error["ctx"]["error"])
    if error["type"] == "extra_forbidden":
        parent, _ = _follow(location[:-1], schema, document)
        name = str(location[-1])
        stray = f'there is no field "{name}"' if _FIELD_NAME.fullmatch(name) else "a field is unknown"
        return f"{stray}: the fields are {_listed(list(parent.get('properties', ())), 'and')}"
    field, path = _follow(location, schema, document)
    allowed = _allowed(field, document)
    if error["type"] == "missing":
        return f"{_label(path)} must be given, as {allowed}"
    return f"{_label(path)} must be {allowed}"


def _resolve(schema: Schema, document: Schema) -> Schema:
    """The schema behind a reference, and without the null of an optional field."""
    if "$ref" in schema:
        target = document
        for key in schema["$ref"].split("/")[1:]:
            target = target[key]
        return _resolve(target, document)
    choices = [choice for choice in schema.get("anyOf", ()) if choice.get("type") != "null"]
    if len(choices) == 1:
        return _resolve(choices[0], document)
    return schema


def _follow(location: Location, schema: Schema, document: Schema) -> tuple[Schema, Location]:
    """The schema at an error's location, and the location without the steps that only choose within a union."""
    path: list[int | str] = []
    schema = _resolve(schema, document)
    for step in location:
        tags = schema.get("discriminator", {}).get("mapping", {})
        if step in tags:
            schema = _resolve({"$ref": tags[step]}, document)
            continue
        if step in schema.get("properties", ()):
            inner = schema["properties"][step]
        elif isinstance(step, int) and "prefixItems" in schema:
            inner = schema["prefixItems"][step]
        elif isinstance(step, int) and "items" in schema:
            inner = schema["items"]
        else:
            break
        path.append(step)
        schema = _resolve(inner, document)
    return schema, path


def _label(path: Location) -> str:
    """What users call the field at a path, such as "White's rating in pairing 3"."""
    names = [step for step in path if isinstance(step, str)]
    if not names:
        return "the request"
    name = names[-1]
    label = LABELS.get(name, f"the {name.replace('_', ' ')}")
    if isinstance(path[-1], int):
        is_nested = isinstance(path[-2], int)
        label = ITEM_LABELS.get(name, f"each of {label}")
        return f"each value of {label}" if is_nested else label
    if len(names) > 1 and names[-2] in SIDES:
        label = f"{LABELS[names[-2]]}'s {label.removeprefix('the ')}"
    if path[0] == "pairings" and len(path) > 2 and isinstance(path[1], int):
        label = f"{label} in pairing {path[1] + 1}"
    return label


def _allowed(schema: Schema, document: Schema) -> str:
    """The values that a schema allows, as words that complete "it must be"."""
    if "enum" in schema:
        return _listed(schema["enum"], "or")
    if "const" in schema:
        return _listed([schema["const"]], "or")
    if "discriminator" in schema:
        tags = schema["discriminator"]
        return f"a JSON object whose {tags['propertyName']} is {_listed(list(tags['mapping']), 'or')}"
    if "anyOf" in schema:
        choices = [_resolve(choice, document) for choice in schema["anyOf"] if choice.get("type") != "null"]
        return ", or ".join(_allowed(choice, document) for choice in choices)
    match schema.get("type"):
        case "boolean":
            return "true or false"
        case "integer":
            return f"a whole number{_number_range(schema)}"
        case "number":
            return f"a number{_number_range(schema)}"
        case "string":
            return _allowed_text(schema)
        case "array":
            count = _count_range(schema.get("minItems"), schema.get("maxItems"))
            holds_numbers = schema.get("items", {}).get("type") in ("integer", "number")
            noun = "numbers" if holds_numbers else "items"
            return f"a list of {count} {noun}" if count else "a list"
        case "object":
            return "a JSON object"
    return "a valid value"


def _allowed_text(schema: Schema) -> str:
    if schema.get("format") == "date":
        return "a date, such as 2025-12-31"
    if "pattern" in schema:
        return f"written like {schema['examples'][0]}" if "examples" in schema else "a valid value"
    count = _count_range(schema.get("minLength"), schema.get("maxLength"))
    return f"text of {count} characters" if count else "text"


def _count_range(least: int | None, most: int | None) -> str:
    if most is None:
        return f"at least {least:,}" if least else ""
    if least == most:
        return f"{most:,}"
    return f"{least:,} to {most:,}" if least else f"at most {most:,}"


def _number_range(schema: Schema) -> str:
    least = schema.get("minimum")
    most = schema.get("maximum")
    if schema["type"] == "integer" and "exclusiveMinimum" in schema:
        least = schema["exclusiveMinimum"] + 1
    if schema["type"] == "integer" and "exclusiveMaximum" in schema:
        most = schema["exclusiveMaximum"] - 1
    if least is None:
        return "" if most is None else f" up to {_number(most)}"
    return f" of {_number(least)} or more" if most is None else f" from {_number(least)} to {_number(most)}"


def _number(value: float) -> str:
    """Format a limit. Below 10,000 it gets no comma, as ratings and years have none."""
    return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:g}"


def _listed(values: Sequence[object], conjunction: str) -> str:
    words = [f'"{value}"' if isinstance(value, str) else str(value) for value in values]
    if len(words) < 2:
        return "".join(words) or "none"
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}"
