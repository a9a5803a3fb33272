# Median house value in 506 Boston census tracts (regression)
builtin: boston
