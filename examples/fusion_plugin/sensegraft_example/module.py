import torch

from sensegraft.modeling.fusion import FusionModule, create_zero_linear


class ExampleFusion(FusionModule):
    def __init__(self, config, shape):
        super().__init__(config, shape)
        self.embedding = create_zero_linear(1, shape.embedding_size)  # zeros, so that it starts as a no-op

    def encode_knowledge(self, batch):
        """Return (tokens, 1): 1 for a connected token, and else 0."""
        indices = batch.features["connected_tokens"]  # (rows, 1)
        zeros = torch.zeros(batch.token_ids.shape[0], 1, device=indices.device)
        return zeros.scatter(0, indices, torch.ones_like(indices, dtype=zeros.dtype))

    def fuse_embeddings(self, word_embeddings, knowledge):
        return word_embeddings + self.embedding(knowledge)
