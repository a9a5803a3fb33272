source: Polley and van der Laan 2010
claim: On each of four curves the stack is near the best learner, though the best learner changes.
sweep:
  sim_1: [data=sim_1]
  sim_2: [data=sim_2]
  sim_3: [data=sim_3]
  sim_4: [data=sim_4]
ratios: # "Near" is taken as within a tenth of the MSE of the learner that turns out best on the test rows.
  - {what: "sim_1: MSE, stack / best learner", runs: [sim_1], method: stack_super_learner, baseline: best_learner,
     metric: test_mse, below: 1.1}
  - {what: "sim_2: MSE, stack / best learner", runs: [sim_2], method: stack_super_learner, baseline: best_learner,
     metric: test_mse, below: 1.1}
  - {what: "sim_3: MSE, stack / best learner", runs: [sim_3], method: stack_super_learner, baseline: best_learner,
     metric: test_mse, below: 1.1}
  - {what: "sim_4: MSE, stack / best learner", runs: [sim_4], method: stack_super_learner, baseline: best_learner,
     metric: test_mse, below: 1.1}
winners:
  - {what: different best learners, metric: test_mse, at_least: 2}
