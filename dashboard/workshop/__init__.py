"""Running a workshop with any tool: options, comparison, history, files and the report."""
