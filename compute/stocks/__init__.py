"""Fitting a production model to a stock's data."""
