"""What all figures share: their style, their layout in CSS pixels, and their SVG and PDF.

Every run draws a report, so margins are worked out here: matplotlib's own layouts would draw each figure twice.
"""

import logging
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from html import escape
from io import BytesIO, StringIO
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager, get_font
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from stacklab.report.table import one_line

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN = "#0072b2", "#d55e00", "#007a5a"
INK, GREY, STRIPE = "#1f2428", "#66707a", "#1f24400b"


# The font that stands in for a missing character has no bold, and matplotlib would say so in the terminal.
logging.getLogger("matplotlib.font_manager").addFilter(lambda record: "Last Resort" not in record.getMessage())


@contextmanager
def house_style() -> Iterator[None]:
    """Draw and save figures inside this block.

    It ignores the caller's matplotlib settings and leaves them unchanged.
    """
    with matplotlib.rc_context(fname=Path(__file__).parent / "templates/figures.mplstyle"), warnings.catch_warnings():
        # A character that no installed font has is a box in PDF. The SVG keeps it.
        warnings.filterwarnings("ignore", message="Glyph .* missing from|Matplotlib currently does not support")
        yield


def new_figure(width: float, height: float, description: str) -> Figure:
    """A figure whose size is in pixels. The description becomes its alternative text."""
    return Figure((width / 96, height / 96), label=one_line(description))


def add_axes(figure: Figure, left: float, top: float, width: float, height: float) -> Axes:
    """Add axes at a position in pixels, measured from the figure's top left corner."""
    across, down = figure.bbox.size
    return figure.add_axes((left / across, 1 - (top + height) / down, width / across, height / down))


def shortened(name: str, longest: int = 96) -> str:
    """Cut the middle out of a long name. Names of settings and members usually differ at their ends."""
    name = one_line(name)
    return name if len(name) <= longest else f"{name[: longest // 3]}…{name[longest // 3 + 1 - longest :]}"


def fitted(name: str, room: float) -> str:
    """Shorten the name to about `room` pixels."""
    name = one_line(name)
    return shortened(name, max(4, int(len(name) * room / max(widest([name]), 1))))


def widest(texts: Iterable[str]) -> float:
    """The width of the widest text in pixels. It is measured in a wide font, because the viewer chooses the font."""
    return max(map(_width, texts), default=0)


@lru_cache(maxsize=1024)  # The same names are measured for figure after figure.
def _width(text: str) -> float:
    font = FontProperties(family="DejaVu Sans", size=12)
    return text_to_path.get_text_width_height_descent(text, font, False)[0]


def to_svg(figure: Figure) -> str:
    """The figure as SVG, for a file or a page. The URLs of an artist become its tooltips."""
    label, file = str(figure.get_label()), StringIO()
    # The salt makes the ids that are referred to repeatable, and unlike those of other figures. The rest are dropped.
    with matplotlib.rc_context({"svg.hashsalt": f"{label} {figure.bbox.width}"}):
        figure.savefig(file, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    svg = re.sub(r'<g id="[^"]*"', "<g", file.getvalue().partition("<svg")[2])
    svg = re.sub(r"""<a [^>]*?href=(["'])(.*?)\1[^>]*>""", r"<g><title>\2</title>", svg).replace("</a>", "</g>")
    return f'<svg role="img" aria-label="{escape(label)}"{svg}'


def to_pdf(figure: Figure) -> bytes:
    """The figure as PDF. Other installed fonts supply the characters that our font lacks."""
    texts = figure.findobj(Text)
    wanted = {ord(character) for text in texts for character in text.get_text()}
    files = {font.name: font.fname for font in fontManager.ttflist if font.style == "normal"}
    fonts = []
    for name in [*matplotlib.rcParams["font.sans-serif"], *sorted(files)]:
        if wanted and name in files and (covered := wanted.intersection(get_font(files[name]).get_charmap())):
            fonts.append(name)
            wanted -= covered
    for text in texts:
        text.set_fontfamily(fonts)
    figure.savefig(file := BytesIO(), format="pdf", metadata={"CreationDate": None})
    return file.getvalue()
