"""The change since a base, whose units are reviewed."""
