"""Charts of kernels and plans."""
