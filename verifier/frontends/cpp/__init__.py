"""A reader for the part of C++ that rewrite rules are written in."""
