"""A person's sitting, and looking back at who did what."""
