"""Whether a change or a tree may pass, and if not, why."""
