"""The files and chunks that exist now, and where they came from."""
