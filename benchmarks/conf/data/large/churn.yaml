# @package _global_
data: {path: benchmarks/large/churn.parquet, target: churn, task: classification}
splits: {path: benchmarks/large/churn.splits.csv}
