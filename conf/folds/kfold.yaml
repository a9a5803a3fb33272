# K shuffled folds; repeats are averaged per row
kind: kfold
k: 5
repeats: 1
