"""Naming code, handing it out, and remembering what each session was shown."""
