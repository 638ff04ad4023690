"""Viability kernels and plans for any model description."""
