# Random train/test splits, stratified for classes
kind: random
n: 10
test_size: 0.3
stratify: true
