"""The page “Your own stock”: from a table of catches to a choice of harvest rules."""
