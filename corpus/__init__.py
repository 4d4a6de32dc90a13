"""The shipped regression cases. This file lets the `.case` files install as package data."""
