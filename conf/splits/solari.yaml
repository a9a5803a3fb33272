# The split of Boston in Aldo Solari's exercises
kind: solari
