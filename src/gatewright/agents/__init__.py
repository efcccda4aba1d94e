"""Calling an agent, and answering its tool calls."""
