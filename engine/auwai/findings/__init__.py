"""Recording, revising, listing and triaging findings."""
