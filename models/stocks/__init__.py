"""A fish stock: its catches and indices, and the production model that explains them."""
