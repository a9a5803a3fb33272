# Gaussian naive Bayes
classification: {_target_: sklearn.naive_bayes.GaussianNB}
preprocess: scaled
unit_free: true
space:
  var_smoothing: {low: 1.0e-9, high: 1.0, log: true}
