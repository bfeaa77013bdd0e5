"""The HTTP server for a reader."""
