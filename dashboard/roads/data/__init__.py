"""The visitor's own files, on the Road page."""
