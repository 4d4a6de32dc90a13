"""The shipped rule library. This file lets the `.rules` files install as package data."""
