"""Takes cases from production and from files, through review, into a dataset."""
