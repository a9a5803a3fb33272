# @package _global_
data: {path: benchmarks/suite/sacramento.csv, target: price, task: regression}
splits: {path: benchmarks/suite/sacramento.splits.csv}
