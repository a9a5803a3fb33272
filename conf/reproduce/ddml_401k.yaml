source: the 401(k) example of R's ddml, on the data of Chernozhukov and others 2018
claim: With stacks for the confounders, a 401(k) plan raises net financial assets by more than plain regression says.
sweep:
  outcome: []
  treatment: [data.target=p401, data.task=regression, "data.drop=[net_tfa]"]
effects:
  - {what: plain regression, runs: [outcome, treatment], figure: plain_regression, expected: 11600.89, within: 0.01}
  - {what: stacked effect, runs: [outcome, treatment], figure: effect, expected: 13636, within: 500}
  - {what: its standard error, runs: [outcome, treatment], figure: standard_error, expected: 1526, within: 100}
