"""The `stacklab` command, with a file for each of its subcommands."""
