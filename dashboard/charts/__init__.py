"""Functions from a result to what shows it. They know no Panel and no page."""
