# @package _global_
data: {path: benchmarks/large/bird_strikes.parquet, target: phase, task: classification}
splits: {path: benchmarks/large/bird_strikes.splits.csv}
