"""How it is shown: the pages and the parts they share."""
