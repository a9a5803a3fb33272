# Months to recurrence or death in 2,232 women with breast cancer (survival)
builtin: breast
event: status
horizon: 40
