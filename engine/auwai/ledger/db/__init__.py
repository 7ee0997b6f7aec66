"""SQLite: the schema, connections, transactions and locks."""
