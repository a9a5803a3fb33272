# Days to death in 137 men with lung cancer (survival)
builtin: veteran
event: status
horizon: 146
