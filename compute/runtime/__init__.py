"""What running anywhere takes: compiling, devices and threads."""
