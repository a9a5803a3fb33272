# @package _global_
data: {path: benchmarks/suite/meats.csv, target: fat, task: regression}
splits: {path: benchmarks/suite/meats.splits.csv}
