"""Judges, for what no rule can check: rubrics, the models that apply them, and how far to trust those models."""
