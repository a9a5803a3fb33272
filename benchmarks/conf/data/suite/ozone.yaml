# @package _global_
data: {builtin: ozone}
splits: {path: benchmarks/suite/ozone.splits.csv}
