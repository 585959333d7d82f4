"""A module for each family of commands. Each has an `app`, and imports its work lazily."""
