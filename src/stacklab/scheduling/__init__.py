"""What work costs, and how much of it a budget buys. Nothing here fits a model."""
