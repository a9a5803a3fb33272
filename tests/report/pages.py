"""Reading what was rendered."""

import io
from html.parser import HTMLParser

from rich.console import Console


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
