"""The stored form of a reader."""
