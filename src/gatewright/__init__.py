"""Gatewright decides whether a new version of an AI agent may ship."""
