"""Show the size of the member cache, or clear it. Runs and models are not touched."""

import argparse

from stacklab.cli.console import out
from stacklab.tracking.location import locate


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--clear", action="store_true", help="delete every entry")


def main(args: argparse.Namespace) -> int:
    from rich.filesize import decimal

    from stacklab.execution.cache import Cache
    from stacklab.report.numbers import counted

    cache = Cache(locate(args.tracking_uri).cache)
    entries, size = cache.size()
    contents = f"{counted(entries, 'fit')} ({decimal(size)})"
    if args.clear:
        cache.clear()
    out.print(f"Cleared {contents} from {cache.folder}" if args.clear else f"{cache.folder} holds {contents}.")
    return 0
