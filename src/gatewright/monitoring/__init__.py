"""Live traffic: what has been read, its scores, and alerts."""
