"""The hash-chained events, and the body of each type."""
