"""The built-in heads. pyproject.toml registers each class."""
