# Members predict their own training rows, which rewards overfitting
kind: in_sample
