"""Who calls whom. It is worked out when someone asks, from the source as the index has it."""
