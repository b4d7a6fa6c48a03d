"""Fills in the pages' templates. Every value is escaped, so that names stay text."""

from functools import cache
from pathlib import Path
from urllib.parse import quote

import jinja2

WEB = Path(__file__).parents[1] / "web"
STYLE_FILES = ("components.css", "theme.css", "review/review.css")
THEME_IMPORT = '@import "components.css";'


def render(template: str, **values: object) -> str:
    """Return the HTML of a template in `web/review`."""
    return _environment().get_template(f"{template}.jinja").render(values)


def stylesheet() -> str:
    """Return all the styles that the pages need, as one file."""
    return "\n".join(web_file(name).replace(THEME_IMPORT, "") for name in STYLE_FILES)


@cache
def web_file(name: str) -> str:
    return (WEB / name).read_text(encoding="utf-8")


def data_url(text: str, media_type: str) -> str:
    """Return an address that holds a small file."""
    return f"data:{media_type};charset=utf-8,{quote(text, safe='/=:,')}"


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(WEB / "review"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(stylesheet=stylesheet, web_file=web_file, data_url=data_url)
    return environment
