"""Charts, maps and tables of a road."""
