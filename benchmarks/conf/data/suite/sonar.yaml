# @package _global_
data: {builtin: sonar}
splits: {path: benchmarks/suite/sonar.splits.csv}
