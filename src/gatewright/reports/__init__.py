"""Views of stored records."""
