"""What to do about a verdict: repairs, lint, and rules in other compilers' syntax."""
