"""The `outcome` check, which holds an action against the system of record."""
