"""Filling the HTML templates. Everything is escaped except the SVG, which escapes its own text."""

from dataclasses import dataclass
from functools import cache

import jinja2
from markupsafe import Markup

from stacklab.report.drawing.marks import Drawing
from stacklab.report.drawing.svg import to_svg
from stacklab.report.table import Bold


@dataclass(frozen=True)
class Figure:
    drawing: Drawing
    caption: str


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("stacklab.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["svg"] = lambda drawing: Markup(to_svg(drawing))
    environment.tests["bold"] = lambda cell: isinstance(cell, Bold)
    return environment
