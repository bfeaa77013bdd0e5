"""Array and batching routines with no domain logic."""
