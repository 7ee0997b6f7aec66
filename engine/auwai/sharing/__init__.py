"""The logs in git's folder: writing this ledger's, taking in the others, and push and pull."""
