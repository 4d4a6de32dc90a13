"""Tests what the proofs take for granted, on generated expressions."""
