"""From trials to a decision: precedence, statistics and the stored record."""
