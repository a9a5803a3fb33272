# @package _global_
data: {path: benchmarks/large/diamonds.parquet, target: price, task: regression}
splits: {path: benchmarks/large/diamonds.splits.csv}
