"""What is wrong with a table: ids, leaks, totals, second headers and copies."""
