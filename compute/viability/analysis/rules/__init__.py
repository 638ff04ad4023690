"""Harvest rules on common futures, beside the best policy that can be found."""
