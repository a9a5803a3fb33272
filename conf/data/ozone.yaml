# Daily ozone in Los Angeles, 361 days, with gaps (regression)
builtin: ozone
