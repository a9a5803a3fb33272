"""From the bytes of a file, or from a DataFrame, to a table of cells."""
