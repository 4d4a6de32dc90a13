"""Runs the ruleproof command from a checkout."""

from ruleproof.commands import main

if __name__ == "__main__":
    main()
