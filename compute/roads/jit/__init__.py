"""The work for each path, and the loops that run it on the CPU and on a GPU."""
