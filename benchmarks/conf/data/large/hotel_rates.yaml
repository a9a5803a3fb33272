# @package _global_
data: {path: benchmarks/large/hotel_rates.parquet, target: avg_price_per_room, task: regression}
splits: {path: benchmarks/large/hotel_rates.splits.csv}
