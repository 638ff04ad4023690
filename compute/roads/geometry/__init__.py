"""A road is built: its line, its earthworks, its cost and the limits that it breaks."""
