"""One file for each step. A fitted step is saved with a model, so `storage/preprocessing_parts.py` lists it."""
