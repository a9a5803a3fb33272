"""The arguments that `stacklab run`, `stacklab plan` and `run()` share."""

import argparse


def add_job_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("overrides", nargs="*", metavar="OVERRIDE", help="KEY=VALUE, such as data=ozone or splits.n=5")
    parser.add_argument("-m", "--multirun", action="store_true", help="sweep over values such as meta=ols,nnls")
    parser.add_argument("--config-dir", "-cd", metavar="DIR", help="your own learner/, data/ and experiment/ files")
    parser.add_argument("--config-name", "-cn", metavar="NAME", help="your own primary config, in that folder")
    parser.add_argument("--config-path", "-cp", metavar="DIR", help="as --config-dir, and start from its config.yaml")


def add_store_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--tracking-uri", metavar="URI", help="the MLflow store (default: mlruns in this folder)")
