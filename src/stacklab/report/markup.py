"""Tables as Markdown and LaTeX, in which every name comes out as it was written."""

import re

from stacklab.report.table import Bold, TextTable, one_line

_MARKDOWN_SPECIAL = re.compile(r"[\\`*\[\]|$~]|(?<![^\W_])_|_(?![^\W_])")
_MARKDOWN_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    # After the \\ that ends a row, a bare [ or * would be read as its argument.
    | {character: f"{{{character}}}" for character in "[]*`"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", '"': r"\texttt{\char34}"}
    | {"±": r"$\pm$", "²": r"\textsuperscript{2}", "–": r"\textendash{}"}
)
_MINUS = re.compile(r"(?<!\S)-(?=\d)")
_LIGATURE = re.compile(r"([-',])(?=\1)")


def to_markdown(table: TextTable) -> str:
    header, *rows = ([markdown_text(cell) for cell in row] for row in table.all_rows)
    rule = [":--" if position < table.text_columns else "--:" for position in range(len(header))]
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *rows])


def markdown_text(cell: str) -> str:
    """The text on one line, with Markdown's special characters escaped."""
    text = _MARKDOWN_SPECIAL.sub(r"\\\g<0>", one_line(cell)).translate(_MARKDOWN_ENTITIES)
    return f"**{text}**" if isinstance(cell, Bold) else text


def to_latex(table: TextTable) -> str:
    alignment = "l" * table.text_columns + "r" * (len(table.header) - table.text_columns)
    footer = [r"\midrule", _latex_row(table.footer)] if table.footer else []
    lines = [
        r"% Needs \usepackage{booktabs}",
        rf"\begin{{tabular}}{{{alignment}}}",
        *(r"\toprule", _latex_row(table.header), r"\midrule"),
        *map(_latex_row, table.rows),
        *footer,
        *(r"\bottomrule", r"\end{tabular}"),
    ]
    return "\n".join(lines) + "\n"


def _latex_row(row: list[str]) -> str:
    return " & ".join(map(_latex_cell, row)) + r" \\"


def _latex_cell(cell: str) -> str:
    text = _MINUS.sub("$-$", one_line(cell).translate(_LATEX_ESCAPES))
    text = _LIGATURE.sub(r"\g<0>{}", text)
    return rf"\textbf{{{text}}}" if isinstance(cell, Bold) else text
