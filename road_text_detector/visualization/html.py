"""The templates of the self-contained HTML pages. Every value is escaped."""

from __future__ import annotations

import base64
from functools import cache

import jinja2
from jinja2.utils import htmlsafe_json_dumps


def format_jpeg_url(jpeg: bytes) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(jpeg).decode()


def format_json(value: object) -> str:
    """JSON in ASCII that cannot end a script element."""
    return htmlsafe_json_dumps(value, separators=(",", ":"))


@cache
def _get_environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.filters["jpeg_url"] = format_jpeg_url
    environment.filters["json"] = format_json
    return environment


def render_template(name: str, **values: object) -> str:
    return _get_environment().get_template(name).render(values)
