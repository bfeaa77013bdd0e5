"""The built-in fusions. Each package exports a `FusionSpec` named `SPEC`, which pyproject.toml registers."""
