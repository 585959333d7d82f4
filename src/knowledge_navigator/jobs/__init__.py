"""Background work. A job is a function that is safe to repeat, with a row in the catalog for its state."""
