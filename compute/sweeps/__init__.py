"""Sweeps: one run of either engine for every combination of some settings."""
