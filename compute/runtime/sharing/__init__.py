"""How visitors share one computer: taking turns, and compiling without holding anyone up."""
