"""The curator's page. It has no rules of its own: it calls what the commands call."""
