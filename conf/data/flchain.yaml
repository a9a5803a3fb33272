# Days to death in 4,000 people, with their serum light chains (survival)
builtin: flchain
event: status
horizon: 3290
