# Days to death in 481 people after a heart attack (survival)
builtin: whas
event: status
horizon: 1248
