# The mean of the learners
method: average
