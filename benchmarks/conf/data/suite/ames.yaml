# @package _global_
data: {path: benchmarks/suite/ames.csv, target: Sale_Price, task: regression}
splits: {path: benchmarks/suite/ames.splits.csv}
