"""What the world is: equations, quantities, scenarios and landscapes."""
