"""A head receives the hidden states of exactly the tokens that it requires."""

from importlib.metadata import EntryPoint

import numpy as np
import pytest
import torch
from model_factories import LAYOUTS, QUESTIONS, compute_scores, create_reader
from reference_layouts import OPTION, PASSAGE, QUESTION
from reference_model import ReferenceModel

from sensegraft import registry
from sensegraft.enums import TokenRole
from sensegraft.modeling.heads.base import Head


class RecordingHead(Head):
    token_roles = (TokenRole.PASSAGE, TokenRole.QUESTION, TokenRole.OPTION)

    def forward(self, hidden_states, role_weights):
        self.role_states = [hidden_states[weights > 0].cpu() for weights in role_weights.flatten(0, 1)]
        return role_weights[:, 0, 0]


@pytest.mark.parametrize("layout", LAYOUTS)
@torch.no_grad()
def test_a_head_receives_transformers_states_for_each_role(encoders, monkeypatch, layout):
    reference = ReferenceModel(create_reader(encoders(), layout=layout))
    entry_point = EntryPoint("recording", f"{__name__}:RecordingHead", registry.HEAD_GROUP)
    find_entry_points = registry._find_entry_points
    monkeypatch.setattr(registry, "_find_entry_points", lambda group: (*find_entry_points(group), entry_point))
    reader = create_reader(encoders(), layout=layout, head="recording")
    for question in QUESTIONS[1:3]:
        # In `pair`, sequences are scored in ascending order of length.
        results = sorted(reference.run_question(question), key=lambda result: len(result[0].tokens))
        expected_states = [
            outputs.last_hidden_state[0, sequence.find_part_indices(part, option)]
            for sequence, outputs in results
            for option in sequence.pooled_indices
            for part in (PASSAGE, QUESTION, OPTION)
        ]
        compute_scores(reader, [question])
        for states, expected in zip(reader.backend.model.head.role_states, expected_states, strict=True):
            np.testing.assert_allclose(states, expected, atol=1e-4, strict=True)
