"""Takes paths to verdicts: reads the rules, asks the cache, and has the rest proved."""
