"""Whether code is read or reviewed, and by whom. Nothing else decides that."""
