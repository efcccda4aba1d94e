"""Runs one gate: plans it, plays the cases to live agents, and records the decision."""
