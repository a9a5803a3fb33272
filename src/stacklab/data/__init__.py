"""From a file, a built-in table or a simulation to rows that a model can be fitted on."""
