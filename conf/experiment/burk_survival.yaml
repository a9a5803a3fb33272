# @package _global_
# The most accurate recipe on a table of Burk's survival benchmark, with the study's splits
defaults:
  - best
  - _self_
  - override /data: veteran

data: {copies: apart}
splits: {path: "builtin:veteran"}
