"""Controlled systems with limits: the description, its expressions and the built-in models."""
