"""The forward pass over packed batches: encoder, fusion and head."""
