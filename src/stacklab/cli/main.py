"""Does a stack beat the best single model on your table, and by how much?

examples:
  stacklab                                    tuned stacking on Boston, over ten random splits
  stacklab data=file data.path=houses.csv data.target=price
  stacklab data=sonar 'learners=[svm,knn]' meta=logistic splits.n=5
  stacklab -m data=boston,ozone meta=nnls,greedy         a sweep: one run for each combination
  stacklab experiment=best data=concrete      the most accurate recipe
  stacklab fit data.path=houses.csv data.target=price budget=60          a model in one step

overrides (KEY=VALUE, default first):
  data=boston|file|...       data.path, data.target, data.drop, data.groups, data.time, data.weight
  learners=[ridge,knn,svm,random_forest,xgboost]         see `stacklab list learners`
  meta=nnls|greedy|...       one name or a list; see `stacklab list meta-learners`
  splits=random|kfold|time|fresh|solari|file             splits.n=10, splits.test_size=0.3
  folds=kfold|loo|in_sample|holdout|time                 folds.k=5, folds.repeats=1
  tuning=nested|shared|none  tuning.trials=20, tuning.inner_folds=3, tuning.keep=best|all
                             tuning.select=margin|best, tuning.pruner, tuning.sampler
  learner.xgboost.space.max_depth.high=6                 change a range
  learner.svm.space.C=tag(log,interval(0.1,100))         also range(a,b), choice(a,b) and .when={kernel:poly}
  learner.xgboost.params.learning_rate=0.05              fix a parameter
  test_predictions=refit|fold_average, passthrough=false, layers=[], member_output=proba|label
  budget=SECONDS             the most time to spend on fitting, over all splits
  metric=rmse|log_loss|f1|...                            also scikit-learn's scorers; extra_metrics=[...]
  threshold=0.5|tuned        data.positive=CLASS, costs={false_positive:1,false_negative:5}
  learner.linear.columns=[age,sex]                       also .drop=[...] and .screen=20
  data.quantiles=[0.1,0.5,0.9]                           predict quantiles
  data.event=COLUMN, data.horizon=5                      survival
  data.test=FILE, data.subgroups=[sex]                   a second file to test on; scores by subgroup
  importance=true            which columns the stack relies on
  seed=0, n_jobs, cache=true, executor=local|dask, name, output=DIR, tracking.experiment

Hydra's flags and keys: --cfg job [--resolve] [--package KEY], --info, --config-name NAME,
  hydra.mode, hydra.sweeper.params, hydra/launcher=joblib|submitit_local|submitit_slurm
"""

import argparse
import os
import signal
import sys
import threading
import warnings
from collections.abc import Sequence
from importlib import import_module, metadata

from stacklab.cli.console import err, print_error
from stacklab.commands.arguments import add_store_argument
from stacklab.core.errors import StacklabError, StacklabWarning, describe, unknown_name
from stacklab.core.garbage import collect_rarely
from stacklab.tracking.location import without_credentials

COMMANDS = {
    "run": "evaluate a configuration, or with -m a sweep (the default command)",
    "plan": "show the work that a run would do, how much is cached, and how long it would take",
    "list": "list runs, datasets, learners, meta-learners or experiments",
    "ui": "open the MLflow UI on the store",
    "report": "rebuild a run's report",
    "compare": "compare runs, and write tables and figures for a paper",
    "rerun": "run a logged config or an exported folder again, and say whether the scores match",
    "export": "write runs to a folder that a reviewer can read and run",
    "reproduce": "run the published experiments",
    "studies": "write a run's studies as an Optuna storage",
    "fit": "make a model: of a run's stack, or in one step from a table",
    "predict": "predict new rows with a run's model",
    "crossfit": "predict every row with a stack that never saw it, for causal estimates",
    "folds": "write a run's folds, for a model that is trained elsewhere",
    "cache": "show or clear the member cache",
}
_OPTIONS_WITH_A_VALUE = (
    *("--tracking-uri", "--config-dir", "-cd", "--config-name", "-cn", "--config-path", "-cp"),
    *("--cfg", "-c", "--package", "-p", "--info", "-i"),
)
_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    collect_rarely()
    with warnings.catch_warnings():
        _show_only_our_warnings()
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            return _dispatch(list(sys.argv[1:] if arguments is None else arguments))
        except KeyboardInterrupt:
            err.print("Interrupted. Run the same command again to continue from the cache.")
            return _INTERRUPTED
        except BrokenPipeError:  # The reader, such as `head`, has closed the pipe.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 1
        except (StacklabError, OSError) as error:
            print_error(str(error) if isinstance(error, StacklabError) else describe(error))
            return 1


def _dispatch(arguments: list[str]) -> int:
    if arguments[:1] in (["-h"], ["--help"], ["help"]):
        print(_help())
        return 0
    if arguments[:1] == ["--version"]:
        print(f"stacklab {metadata.version('stacklab')}")
        return 0
    name = _take_command(arguments)
    command = import_module(f"stacklab.cli.{name}")
    parser = argparse.ArgumentParser(
        prog=f"stacklab {name}", description=command.__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    command.add_arguments(parser)
    add_store_argument(parser)
    args, unknown = parser.parse_known_intermixed_args(arguments)
    if unknown:
        raise StacklabError(f"Unknown argument '{unknown[0]}'. See `stacklab {name} --help`.")
    return command.main(args)


def _take_command(arguments: list[str]) -> str:
    """Remove the command's name from the arguments. With none, the command is `run`."""
    position = 0
    while position < len(arguments) and arguments[position].startswith("-"):
        position += 2 if arguments[position] in _OPTIONS_WITH_A_VALUE else 1
    word = arguments[position] if position < len(arguments) else ""
    if word in COMMANDS:
        return arguments.pop(position)
    if word.isalpha():
        raise unknown_name("command", word, COMMANDS)
    return "run"


def _help() -> str:
    summary, _, rest = (__doc__ or "").partition("\n\n")
    commands = "\n".join(f"  {name:<11}{purpose}" for name, purpose in COMMANDS.items())
    usage = "usage: stacklab [COMMAND] [-m] [--config-dir DIR] [--tracking-uri URI] [OVERRIDE...]"
    return f"{usage}\n\n{summary}\n\ncommands (each has its own --help):\n{commands}\n\n{rest.rstrip()}"


def _show_only_our_warnings() -> None:
    shown = set()

    def show(message: Warning | str, category: type[Warning], *_: object, **__: object) -> None:
        if issubclass(category, StacklabWarning) and str(message) not in shown:
            shown.add(str(message))
            err.print(f"Warning: {without_credentials(str(message))}", style="yellow")

    warnings.simplefilter("always", StacklabWarning)
    warnings.showwarning = show
