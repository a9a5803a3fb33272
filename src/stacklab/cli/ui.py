"""Open the MLflow UI on the store, for this machine only. Stop it with Ctrl-C."""

import argparse
from contextlib import suppress

from stacklab.cli.console import err, out
from stacklab.tracking.location import locate


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=5000, metavar="N", help="default 5000; 0 takes any free port")


def main(args: argparse.Namespace) -> int:
    from stacklab.tracking.store import open_store
    from stacklab.tracking.ui import HOST, listen, runs_page, serve

    location = locate(args.tracking_uri)
    store = open_store(location, create=False)
    page = runs_page(store)
    if location.is_server:
        err.print("This store is a server, and has its own UI:")
        out.print(location.display + page, soft_wrap=True)
        return 0

    def announce() -> None:
        err.print(f"The MLflow UI for {location.display} is ready. Stop it with Ctrl-C.", soft_wrap=True)
        out.print(f"http://{HOST}:{listener.getsockname()[1]}{page}", soft_wrap=True)

    with listen(args.port) as listener, suppress(KeyboardInterrupt):
        serve(store, listener, announce)
    return 0
