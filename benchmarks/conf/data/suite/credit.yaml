# @package _global_
data: {path: benchmarks/suite/credit.csv, target: Status, task: classification}
splits: {path: benchmarks/suite/credit.splits.csv}
