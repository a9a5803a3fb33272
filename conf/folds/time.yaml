# Forward chaining over k blocks
kind: time
k: 5
