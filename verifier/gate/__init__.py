"""Decides whether a tree passes: configuration, waivers, the baseline, and changes since a commit."""
