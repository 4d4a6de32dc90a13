"""Runs a checkout's own functions on symbolic numbers and nodes. Only the child process imports this."""
