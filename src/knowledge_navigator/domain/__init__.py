"""Records and text normalisation. Nothing here does I/O."""
