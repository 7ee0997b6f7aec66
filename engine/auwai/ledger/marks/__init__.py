"""Reads, reviews, labels, findings and plans: the tables that their events fill."""
