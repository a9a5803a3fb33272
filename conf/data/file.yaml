# Your own CSV, TSV, Excel or Parquet file: give data.path and data.target
path: ???
target: ???
