"""The argument of the commands that work on one logged run."""

import argparse


def add_run_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run id, a unique start of one, a run name, or `latest`")
