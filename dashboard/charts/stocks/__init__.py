"""Charts of a stock: its data, its fit and its harvest rules."""
