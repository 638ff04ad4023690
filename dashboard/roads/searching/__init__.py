"""The search, on the Road page."""
