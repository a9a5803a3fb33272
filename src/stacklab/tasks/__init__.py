"""A folder for each kind of target. `core/task_folders.py` says which modules a folder has, and finds them."""
