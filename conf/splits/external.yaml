# The one split whose test rows are the file of data.test
kind: external
