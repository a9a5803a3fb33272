"""A drawing as SVG. Its text stays text, which can be searched and edited."""

from html import escape

from stacklab.report.drawing.marks import FONTS, Area, Dots, Drawing, Label, Line, Mark
from stacklab.report.table import one_line

# Not every program that imports SVG can centre text vertically, so the baseline is moved instead.
_BASELINE_DROP = 0.35


def to_svg(drawing: Drawing) -> str:
    width, height = round(drawing.width), round(drawing.height)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        f'font-family="{", ".join(FONTS)}, sans-serif">\n' + "\n".join(map(_element, drawing.marks)) + "\n</svg>"
    )


def _element(mark: Mark) -> str:
    match mark:
        case Line():
            dashes = ' stroke-dasharray="4 3"' if mark.dashed else ""
            stroke = f'stroke="{mark.colour}" stroke-width="{mark.width}" stroke-linejoin="round"{dashes}'
            return f'<polyline points="{_points(mark)}" fill="none" {stroke}/>'
        case Area():
            return _filled(mark, f'<polygon points="{_points(mark)}"/>')
        case Dots():
            circles = (f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{mark.radius}"/>' for x, y in mark.points)
            return _filled(mark, "".join(circles))
        case Label():
            return _text(mark)


def _points(mark: Line | Area) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in mark.points)


def _filled(mark: Area | Dots, shapes: str) -> str:
    hint = f"<title>{escape(one_line(mark.hint))}</title>" if mark.hint else ""
    return f'<g fill="{mark.colour}" fill-opacity="{mark.opacity:.2f}">{hint}{shapes}</g>'


def _text(label: Label) -> str:
    place = f'x="{label.x:.1f}" y="{label.y + _BASELINE_DROP * label.size:.1f}" text-anchor="{label.anchor}"'
    turn = f' transform="rotate({-label.angle} {label.x:.1f} {label.y:.1f})"' if label.angle else ""
    font = f'fill="{label.colour}" font-size="{label.size}"' + (' font-weight="bold"' if label.bold else "")
    return f"<text {place}{turn} {font}>{escape(one_line(label.text))}</text>"
