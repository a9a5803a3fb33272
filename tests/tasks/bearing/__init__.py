"""A toy task that lives outside the package: a compass bearing in degrees, where 359 is close to 1."""
