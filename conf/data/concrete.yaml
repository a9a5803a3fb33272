# Compressive strength of 1,030 concrete mixes (regression)
builtin: concrete
