"""Grids of training runs over seeds, with paired statistics."""
