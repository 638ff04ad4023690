"""Example scenarios, help text and styling."""
