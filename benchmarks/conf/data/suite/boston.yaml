# @package _global_
data: {builtin: boston}
splits: {path: benchmarks/suite/boston.splits.csv}
