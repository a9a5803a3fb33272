"""Reading what was rendered."""

import io
from dataclasses import replace
from functools import cache
from html.parser import HTMLParser

from rich.console import Console

from stacklab.report.page import render_report
from tests.stats.synthetic import AWKWARD_NAMES, full_result

_NAMES = list(AWKWARD_NAMES)
_SAMPLES = {
    "with a failure": lambda: full_result(failing=[("knn", "2")]),
    "one split": lambda: full_result(n_splits=1),
    "200 trials": lambda: replace(
        full_result(n_splits=2, members_each=40), config={"tuning": {"kind": "shared", "keep": "all"}}
    ),
    "awkward names": lambda: full_result(
        _NAMES, n_splits=2, classes=_NAMES, failing=[(_NAMES[0], "0")], name=_NAMES[0] + "x" * 200, warnings=_NAMES
    ),
}
SAMPLES = list(_SAMPLES)


@cache
def sample_result(name):
    return _SAMPLES[name]()


@cache
def sample_report(name):
    """Drawn once for all the tests that read it."""
    return render_report(sample_result(name))


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes += attrs

    def handle_data(self, data):
        self.texts.append(data.strip())

    @property
    def text(self):
        return " ".join(self.texts)


def printed(printer, subject, width=80):
    """On a console that would read markup and emoji codes in any plain string."""
    console = Console(file=io.StringIO(), width=width, color_system=None)
    printer(subject, console)
    return console.file.getvalue()
