"""`Answer`, and its rendering as terminal text, HTML and prediction files."""
