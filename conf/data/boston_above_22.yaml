# Whether a Boston tract's median house value is above 22 (classification)
builtin: boston_above_22
