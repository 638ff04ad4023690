"""Where the animals live and move, and what one road does to them."""
