"""Turns the spans of a trace into runs."""
