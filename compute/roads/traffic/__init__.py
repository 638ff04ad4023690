"""How a road is best operated, by regression Monte Carlo."""
