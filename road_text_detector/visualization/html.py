"""The templates of the self-contained HTML pages. Every value is escaped."""

from __future__ import annotations

import base64
from functools import cache

import jinja2


def _format_jpeg_url(jpeg: bytes) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(jpeg).decode()


@cache
def _get_environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.filters["jpeg_url"] = _format_jpeg_url
    return environment


def render_template(name: str, **values: object) -> str:
    return _get_environment().get_template(name).render(values)
