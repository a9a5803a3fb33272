# @package _global_
data: {builtin: concrete}
splits: {path: benchmarks/suite/concrete.splits.csv}
