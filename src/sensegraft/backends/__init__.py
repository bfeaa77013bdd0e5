"""Runtimes that score packed batches."""
