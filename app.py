"""Entry point for ``panel serve app.py``."""
