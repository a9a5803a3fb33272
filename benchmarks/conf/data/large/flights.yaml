# @package _global_
data: {path: benchmarks/large/flights.parquet, target: late, task: classification}
splits: {path: benchmarks/large/flights.splits.csv}
