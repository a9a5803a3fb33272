"""Results go to `out`; progress and warnings go to `err`. Neither reads markup in what it prints."""

from stacklab.report.console import LastingConsole
from stacklab.tracking.location import without_credentials

out = LastingConsole(markup=False, highlight=False, emoji=False, soft_wrap=True)
err = LastingConsole(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


def print_error(message: str) -> None:
    err.print(f"Error: {without_credentials(message)}", style="red")
