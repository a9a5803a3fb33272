"""Learning the order of the members of `experiment=best`."""
