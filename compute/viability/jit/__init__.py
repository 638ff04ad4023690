"""From a model to machine code, for the CPU or a GPU."""
