"""How it is solved: the two engines, and the devices, threads and worker they share."""
