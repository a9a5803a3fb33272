"""The second stage: meta-learners, which combine the members."""
