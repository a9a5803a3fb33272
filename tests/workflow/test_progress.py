import io

from rich.console import Console

from stacklab.workflow.progress import ProgressBar


def shown(*, terminal):
    console = Console(file=io.StringIO(), force_terminal=terminal, width=80, _environ={"TERM": "xterm"})
    with ProgressBar(console) as progress:
        progress.expect(4)
        progress.advance()
    return console.file.getvalue()


def test_a_terminal_gets_a_bar_with_the_time_left():
    assert all(part in shown(terminal=True) for part in ("1/4", "left", "━"))


def test_a_log_gets_a_plain_line_now_and_then(monkeypatch):
    monkeypatch.setattr("stacklab.workflow.progress._SECONDS_BETWEEN_LINES", float("inf"))
    assert shown(terminal=False) == ""
    monkeypatch.setattr("stacklab.workflow.progress._SECONDS_BETWEEN_LINES", -1)
    assert shown(terminal=False).startswith("Fitting members: 1/4, about")
