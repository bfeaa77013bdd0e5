"""Identifying the labels of a natural language inference (NLI) classifier."""

import re
from collections.abc import Mapping
from typing import Any

import torch

_OPPOSITE_LABELS = ("contradiction", "not_entailment", "non_entailment")
# Each is a premise, a hypothesis that it entails, one that it contradicts, and a neutral one.
_PROBES = (
    (
        "A woman is feeding two dogs in the park.",
        "A person is feeding animals.",
        "Nobody is feeding any animal.",
        "The dogs belong to her sister.",
    ),
    (
        "Tom bought a red car on Monday.",
        "Tom bought a car.",
        "Tom has never bought a car.",
        "Tom paid for the car in cash.",
    ),
    (
        "The children are swimming in a cold lake.",
        "The children are in the water.",
        "The children are asleep in bed.",
        "The children are on a school trip.",
    ),
    (
        "The museum closed early because of a storm.",
        "The museum closed.",
        "The museum stayed open all day.",
        "The storm damaged the museum's roof.",
    ),
)


def find_entailment_labels(id2label: Mapping[int, str]) -> tuple[int, int] | None:
    """Return the output indices of entailment and of its opposite, or None for another kind of classifier."""
    indices = {re.sub("[- ]", "_", name.lower()): int(index) for index, name in id2label.items()}
    opposite = next((indices[name] for name in _OPPOSITE_LABELS if name in indices), None)
    return None if opposite is None or "entailment" not in indices else (indices["entailment"], opposite)


def has_unnamed_labels(config: Any) -> bool:
    """Return whether `config` is that of a sequence classifier whose two or three labels are called LABEL_n."""
    return (
        any(name.endswith("ForSequenceClassification") for name in config.architectures or ())
        and len(config.id2label) in (2, 3)
        and all(re.fullmatch(r"LABEL_\d", name) for name in config.id2label.values())
    )


@torch.no_grad()
def infer_label_names(classifier: Any, tokenizer: Any) -> dict[int, str] | None:
    """Return `id2label` if `classifier` separates the probes' entailments and contradictions without an error."""
    pairs = [(premise, hypothesis) for premise, *hypotheses in _PROBES for hypothesis in hypotheses]
    logits = torch.cat([classifier(**tokenizer(*pair, return_tensors="pt")).logits for pair in pairs])
    entailed, contradicted, neutral = (set(column) for column in logits.argmax(dim=1).view(-1, 3).T.tolist())
    if len(entailed) > 1 or len(contradicted) > 1 or entailed & (contradicted | neutral):
        return None
    names = {entailed.pop(): "entailment", contradicted.pop(): _OPPOSITE_LABELS[logits.shape[1] == 2]}
    return {index: names.get(index, "neutral") for index in range(logits.shape[1])}
