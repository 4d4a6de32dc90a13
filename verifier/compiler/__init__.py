"""A compiler that uses only proved rules."""
