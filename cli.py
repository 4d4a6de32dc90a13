"""Runs the ruleproof command from a checkout."""

from verifier.commands import main

if __name__ == "__main__":
    main()
