"""The ledger. Its folders store and query; the modules here change it, each in one way."""
