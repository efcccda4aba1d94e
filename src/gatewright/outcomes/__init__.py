"""What an agent claimed, what the system of record shows, and whether the two agree."""
