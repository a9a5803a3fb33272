"""The two stages of a stack: fitting members out of fold, and combining them."""
