# @package _global_
# Plain Cox, fitted on the Rotterdam cohort and validated on a German trial
defaults:
  - override /data: rotterdam

data: {test: "builtin:gbsg", horizon: 4.99, copies: apart}
learners: [cox]
learner:
  cox: {params: {alpha: 0.0}, columns: [size, grade3, nodes, nodes_spline]}
extra_metrics: [observed_over_expected, calibration_slope]
