"""Opens what earlier releases stored. `table.py` lists every migration."""
