"""What the commands and `run()` do: compose, run, log and report."""
