"""One package for each compiler, with all that is known of it."""
