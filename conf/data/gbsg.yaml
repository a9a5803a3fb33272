# Years to recurrence or death in 686 women of a German breast cancer trial (survival)
builtin: gbsg
event: event
horizon: 5
