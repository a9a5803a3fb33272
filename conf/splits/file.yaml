# A file with a line per data row and a column of train and test per split
kind: file
path: ???
