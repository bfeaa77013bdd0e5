"""The training loss, as the module that `Trainer` optimizes and checkpoints."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from sensegraft.backends.pytorch import TorchBackend
from sensegraft.modeling.weights import assign_weights, get_trainable_parameters
from sensegraft.stored_names import CHECKPOINT_WEIGHT_PREFIX
from sensegraft.training.dataset import MicroBatch


class MultipleChoiceLoss(nn.Module):
    """Cross-entropy over each question's options, in which a duplicate of the correct option is correct too."""

    def __init__(self, backend: TorchBackend) -> None:
        super().__init__()
        self.model, self._backend = backend.model, backend

    def forward(self, micro_batch: MicroBatch) -> Tensor:
        batches = [self._backend.to_tensors(batch) for batch in micro_batch.batches]
        with self._backend.autocast():
            if len(batches) == 1:
                scores = self.model(batches[0])
            else:
                # Recomputed in the backward pass, so that memory holds one batch however long the passage is.
                scores = torch.cat([checkpoint(self.model, batch, use_reentrant=False) for batch in batches])
        label_indices = torch.from_numpy(micro_batch.label_indices).to(scores.device)
        label_mask = torch.from_numpy(micro_batch.label_mask).to(scores.device)
        logits = scores.new_full((label_mask.numel(),), -torch.inf)
        logits = logits.scatter_reduce(0, label_indices, scores, "amax").view(label_mask.shape)
        losses = logits.logsumexp(dim=1) - logits.masked_fill(~label_mask, -torch.inf).logsumexp(dim=1)
        return losses.sum() * micro_batch.loss_weight

    def state_dict(self, *arguments: Any, **options: Any) -> dict[str, Any]:  # type: ignore[override]
        """Return only the trainable parameters, under their stored names."""
        parameters = get_trainable_parameters(self.model)
        return {CHECKPOINT_WEIGHT_PREFIX + name: parameter.detach() for name, parameter in parameters.items()}

    def load_state_dict(self, state_dict: Mapping[str, Any], strict: bool = True, assign: bool = False) -> Any:
        assign_weights(self.state_dict(), state_dict, "The checkpoint")
        return nn.Module().load_state_dict({})  # the report of no missing and no unexpected key
