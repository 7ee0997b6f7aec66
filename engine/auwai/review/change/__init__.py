"""Reviewing a change. `files`, `pairing` and `differences` divide it; `progress` says how much of
each difference is reviewed; `units`, `marking` and `summary` are what the commands call."""
