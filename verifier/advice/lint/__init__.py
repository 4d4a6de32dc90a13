"""Finds what is amiss in rules that are sound: loops, dead rules, duplicates and needless conditions."""
