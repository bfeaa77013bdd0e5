import numpy as np
import pytest
from model_factories import LAYOUTS, QUESTIONS, create_reader
from transformers import AutoModel, AutoTokenizer

from sensegraft import Answer, Question


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_map_has_weights_by_word_with_and_without_knowledge(encoders, layout):
    attention = create_reader(encoders(), "links", layout).attention(Answer(QUESTIONS[3], [0, 1]))
    assert attention.rows == ["What", "is", "made", "ice", "cream"]
    assert attention.columns == ["The", "cows", "gave", "milk"]
    assert 0 < np.min(attention.weights) < np.sum(attention.weights, axis=1).max() < 1
    assert not np.allclose(attention.weights, attention.without_knowledge)


@pytest.mark.parametrize(("layer_count", "layer_index"), [(1, 0), (2, 0), (3, 1)])
def test_the_map_equals_transformers_attention_in_the_penultimate_layer(encoders, layer_count, layer_index):
    encoder = encoders(layer_count=layer_count)
    reader = create_reader(encoder, layout="pair")
    answer = reader.answer(Question(passage="cow milk", question="where", options=["farm", "bank"]))
    inputs = AutoTokenizer.from_pretrained(encoder)(
        "cow milk", f"where [SEP] {answer.text}", return_tensors="pt", return_token_type_ids=True
    )
    outputs = AutoModel.from_pretrained(encoder, attn_implementation="eager")(**inputs, output_attentions=True)
    # The question is token 4, the option is token 6, and the passage is tokens 1 and 2.
    expected = outputs.attentions[layer_index][0].mean(0)[[4, 6], 1:3].detach()
    np.testing.assert_allclose(reader.attention(answer).weights, expected, atol=1e-5)
