# @package _global_
data: {builtin: vehicle}
splits: {path: benchmarks/suite/vehicle.splits.csv}
