"""The road page."""
