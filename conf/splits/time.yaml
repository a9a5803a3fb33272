# The latest test_size of the rows in n blocks, each predicted from all earlier rows
kind: time
n: 5
test_size: 0.3
