source: Burk and others, arXiv 2406.04098
claim: Plain Cox has the published C-index. The stack comes near the best of the study's 21 methods, which was chosen with hindsight.
sweep:
  veteran_cox: [data=veteran, splits.path=builtin:veteran, 'learners=[cox]', learner.cox.params.alpha=0]
  breast_cox: [data=breast, splits.path=builtin:breast, 'learners=[cox]', learner.cox.params.alpha=0]
  flchain_cox: [data=flchain, splits.path=builtin:flchain, 'learners=[cox]', learner.cox.params.alpha=0]
  whas_cox: [data=whas, splits.path=builtin:whas, 'learners=[cox]', learner.cox.params.alpha=0]
  veteran: [data=veteran, splits.path=builtin:veteran]
  breast: [data=breast, splits.path=builtin:breast]
  flchain: [data=flchain, splits.path=builtin:flchain]
  whas: [data=whas, splits.path=builtin:whas]
figures:
  - {what: "Cox, veteran", runs: [veteran_cox], method: cox, metric: test_c_index, expected: 0.7166, within: 0.003}
  - {what: "Cox, breast", runs: [breast_cox], method: cox, metric: test_c_index, expected: 0.6609, within: 0.003}
  - {what: "Cox, flchain", runs: [flchain_cox], method: cox, metric: test_c_index, expected: 0.7941, within: 0.003}
  - {what: "Cox, whas", runs: [whas_cox], method: cox, metric: test_c_index, expected: 0.732, within: 0.003}
  # The stack is set against the best method's score, and may be at most 0.003 below Cox's.
  - {what: "stack, veteran", runs: [veteran], method: stack_pool, metric: test_c_index, expected: 0.7248, at_least: 0.7136}
  - {what: "stack, breast", runs: [breast], method: stack_pool, metric: test_c_index, expected: 0.6796, at_least: 0.6579}
  - {what: "stack, flchain", runs: [flchain], method: stack_pool, metric: test_c_index, expected: 0.7957, at_least: 0.7911}
  - {what: "stack, whas", runs: [whas], method: stack_pool, metric: test_c_index, expected: 0.7601, at_least: 0.7290}
  - {what: "stack, mean", runs: [veteran, breast, flchain, whas], method: stack_pool, metric: test_c_index,
     expected: 0.7400, at_least: 0.7370}
