"""Questions asked of any method."""
