"""What a figure is made of. Lengths are CSS pixels, and y grows downwards."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from stacklab.report.table import one_line

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
BLUE = "#0072b2"
ORANGE = "#d55e00"
GREEN = "#007a5a"
INK = "#1f2428"
GREY = "#66707a"
FAINT = "#e3e6e9"
STRIPE = "#f5f6f8"
WHITE = "#ffffff"

FONTS = ("Helvetica", "Arial", "Liberation Sans", "DejaVu Sans")
FONT_SIZE = 12
SMALL_FONT_SIZE = 11
_LONGEST_NAME = 96

Point = tuple[float, float]


@dataclass(frozen=True)
class Line:
    points: Sequence[Point]
    colour: str = INK
    width: float = 1
    dashed: bool = False


@dataclass(frozen=True)
class Area:
    points: Sequence[Point]
    colour: str
    opacity: float = 1
    hint: str = ""
    """Shown while the pointer rests on the mark."""


@dataclass(frozen=True)
class Dots:
    points: Sequence[Point]
    colour: str
    radius: float
    opacity: float = 1
    hint: str = ""


@dataclass(frozen=True)
class Label:
    x: float
    y: float
    """The middle of the line of text."""
    text: str
    anchor: Literal["start", "middle", "end"] = "middle"
    colour: str = INK
    size: float = FONT_SIZE
    bold: bool = False
    angle: float = 0
    """Degrees anticlockwise, about (x, y)."""


Mark = Line | Area | Dots | Label


@dataclass(frozen=True)
class Drawing:
    width: float
    height: float
    marks: list[Mark]
    """The first is drawn at the back."""


def rectangle(left: float, top: float, width: float, height: float) -> list[Point]:
    return [(left, top), (left + width, top), (left + width, top + height), (left, top + height)]


def shortened(name: str, longest: int = _LONGEST_NAME) -> str:
    """A long name loses its middle, since names of settings and members differ at their ends."""
    name = one_line(name)
    return name if len(name) <= longest else f"{name[: longest // 3]}…{name[longest // 3 + 1 - longest :]}"


def with_minus_signs(numbers: str) -> str:
    return numbers.replace("-", "−")


def widest(texts: Iterable[str]) -> float:
    """A generous estimate, because the font is the viewer's to choose."""
    return FONT_SIZE * max((sum(map(_share_of_em, text)) for text in texts), default=0)


def _share_of_em(character: str) -> float:
    if character in "mwMW%@…" or unicodedata.east_asian_width(character) in "WF":
        return 1.0
    if character in "fijlrt.,:;'|!()[] ":
        return 0.38
    return 0.76 if character.isupper() else 0.62
