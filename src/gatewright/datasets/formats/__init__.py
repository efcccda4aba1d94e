"""Reads and writes cases in the forms that people and other tools use."""
