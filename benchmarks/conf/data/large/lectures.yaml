# @package _global_
data: {path: benchmarks/large/lectures.parquet, target: rating, task: regression}
splits: {path: benchmarks/large/lectures.splits.csv}
