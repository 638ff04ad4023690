"""Roads as files to hand on."""
