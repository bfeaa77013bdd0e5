"""Answering, explaining and evaluating with a reader."""
