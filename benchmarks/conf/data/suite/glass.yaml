# @package _global_
data: {builtin: glass}
splits: {path: benchmarks/suite/glass.splits.csv}
