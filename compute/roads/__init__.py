"""Valuing and searching roads through habitat."""
