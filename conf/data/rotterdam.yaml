# Years to recurrence or death in 2,982 women with breast cancer (survival)
builtin: rotterdam
event: event
horizon: 5
