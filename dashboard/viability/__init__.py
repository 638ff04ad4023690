"""The fishery page and the page for users' own models."""
