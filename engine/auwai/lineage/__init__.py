"""Which old code became which new code: since a base, or since it was marked."""
