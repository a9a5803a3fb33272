# Median house value in 20,640 Californian districts (regression)
builtin: california
