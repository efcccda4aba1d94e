"""The `outcome` check, which compares an action with the system of record."""
