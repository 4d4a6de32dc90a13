"""Each prints selected instructions in the language of one target, and decides nothing."""
