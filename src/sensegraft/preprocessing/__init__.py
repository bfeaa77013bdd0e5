"""From questions and knowledge to packed batches of NumPy arrays. Nothing here imports torch."""
