"""The `Question` type, and loading questions from files, benchmarks and Python objects."""
