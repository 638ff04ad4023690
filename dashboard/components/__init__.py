"""Parts of a page that every tool uses."""
