"""Search for the facts that connect the concepts of a question."""
