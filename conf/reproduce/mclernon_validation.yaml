source: McLernon and others 2023, Annals of Internal Medicine
claim: A Cox model from Rotterdam is well calibrated on a German cohort. The scores are scikit-survival's, and the interval is the paper's.
sweep:
  validation: []
figures:
  - {what: C-index, method: cox, metric: test_c_index, expected: 0.6524, within: 0.003}
  - {what: "C-index, low end", method: cox, metric: test_c_index, end: ci_low, expected: 0.62, within: 0.015}
  - {what: "C-index, high end", method: cox, metric: test_c_index, end: ci_high, expected: 0.69, within: 0.015}
  - {what: ROC AUC, method: cox, metric: test_roc_auc, expected: 0.6774, within: 0.003}
  - {what: Brier score, method: cox, metric: test_brier, expected: 0.2249, within: 0.003}
  - {what: observed over expected, method: cox, metric: test_observed_over_expected, expected: 1.0176, within: 0.003}
  - {what: calibration slope, method: cox, metric: test_calibration_slope, expected: 1.0562, within: 0.003}
