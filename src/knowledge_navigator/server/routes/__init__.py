"""Each module here that has a `router` is part of the application."""
