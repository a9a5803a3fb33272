"""A drawing as PDF, with its fonts embedded as TrueType, which publishers ask for."""

import warnings
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager, get_font

from stacklab.report.drawing.marks import FONTS, Area, Dots, Drawing, Label, Line, Mark
from stacklab.report.table import one_line

_POINTS_PER_PIXEL = 0.75
_PIXELS_PER_INCH = 96
_ALIGNMENT = {"start": "left", "middle": "center", "end": "right"}


def write_pdf(drawing: Drawing, file: Path) -> None:
    fonts = _fonts(drawing)
    with (
        matplotlib.rc_context(
            {"pdf.fonttype": 42, "font.family": fonts, "text.usetex": False, "text.parse_math": False}
        ),
        warnings.catch_warnings(),
    ):
        # A character that no installed font has is drawn as a box. The SVG keeps it.
        warnings.filterwarnings("ignore", message="Glyph .* missing from|Matplotlib currently does not support")
        figure = Figure(figsize=(drawing.width / _PIXELS_PER_INCH, drawing.height / _PIXELS_PER_INCH))
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, drawing.width), ylim=(drawing.height, 0))
        axes.set_axis_off()
        for depth, mark in enumerate(drawing.marks):
            _draw(axes, mark, depth)
        figure.savefig(file, format="pdf", bbox_inches="tight", pad_inches=0.02, metadata={"CreationDate": None})


def _draw(axes: Axes, mark: Mark, depth: int) -> None:
    if isinstance(mark, Label):
        font = {"size": mark.size * _POINTS_PER_PIXEL, "weight": "bold" if mark.bold else "normal"}
        layout = {"ha": _ALIGNMENT[mark.anchor], "va": "center_baseline", "rotation_mode": "anchor"}
        axes.text(mark.x, mark.y, one_line(mark.text), font | layout, rotation=mark.angle, c=mark.colour, zorder=depth)
        return
    x, y = [point[0] for point in mark.points], [point[1] for point in mark.points]
    match mark:
        case Line():
            style, width = "--" if mark.dashed else "-", mark.width * _POINTS_PER_PIXEL
            axes.plot(x, y, style, color=mark.colour, linewidth=width, solid_capstyle="butt", zorder=depth)
        case Area():
            axes.fill(x, y, color=mark.colour, alpha=mark.opacity, linewidth=0, zorder=depth)
        case Dots():
            diameter = 2 * mark.radius * _POINTS_PER_PIXEL
            axes.plot(x, y, "o", color=mark.colour, alpha=mark.opacity, markersize=diameter, mew=0, zorder=depth)


def _fonts(drawing: Drawing) -> list[str]:
    """The first of our fonts that is installed, then any others that the drawing's scripts need."""
    files = {font.name: font.fname for font in fontManager.ttflist if font.style == "normal"}
    wanted = {ord(character) for mark in drawing.marks if isinstance(mark, Label) for character in one_line(mark.text)}
    chosen = []
    for name in [*(name for name in FONTS if name in files), *sorted(files)]:
        if wanted and (covered := wanted.intersection(get_font(files[name]).get_charmap())):
            chosen.append(name)
            wanted -= covered
    return chosen
