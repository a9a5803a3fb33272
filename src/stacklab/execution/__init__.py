"""Where work units run, and the cache of their results."""
