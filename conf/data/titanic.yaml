# Survival of 1,046 passengers, with text columns (2 classes)
builtin: titanic
