"""Runs and models in MLflow.

Importing this package loads no MLflow. It sets MLflow's defaults first, because MLflow reads some of them on import.
A variable that the user has set is left alone.
"""

import logging
import os

_MLFLOW_DEFAULTS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_DISABLE_AGENT_HINT": "1",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    # MLflow would print each run's link among our results, with any password in it.
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}

for _name, _value in _MLFLOW_DEFAULTS.items():
    os.environ.setdefault(_name, _value)

# It logs a traceback for each database error before raising the error, which we report in one line.
logging.getLogger("mlflow.store.db.utils").setLevel(logging.CRITICAL)
