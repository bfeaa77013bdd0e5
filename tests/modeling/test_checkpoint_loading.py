"""The checkpoints that are refused, and classifiers whose labels have no names."""

import numpy as np
import pytest
import transformers
from model_factories import compute_scores, create_reader, save_encoder
from safetensors.torch import load_file, save_file

from sensegraft import InputError, Reader


def test_an_unsupported_family_is_refused_with_the_supported_ones(tmp_path):
    transformers.GPT2Config().save_pretrained(tmp_path)
    with pytest.raises(InputError, match="BERT, RoBERTa, XLM-R, DistilBERT, ELECTRA, ModernBERT"):
        Reader.from_pretrained(tmp_path)


def test_missing_pretrained_weights_are_an_error(tmp_path):
    encoder, path = save_encoder(tmp_path, nli=True), tmp_path / "model.safetensors"
    save_file({name: value for name, value in load_file(path).items() if "layer.1." not in name}, path)
    with pytest.raises(InputError, match="lacks 16 pretrained weights"):
        Reader.from_pretrained(encoder)


def test_a_deberta_convolution_layer_is_refused(encoders):
    with pytest.raises(InputError, match="conv_kernel_size=3"):
        Reader.from_pretrained(encoders("deberta-v2", nli=True, conv_kernel_size=3))


def test_an_unnamed_classifier_that_is_not_nli_is_dropped_with_a_warning(tmp_path, caplog):
    encoder = save_encoder(tmp_path, nli=True, id2label={index: f"LABEL_{index}" for index in range(3)})
    assert create_reader(encoder).backend.model.entailment_labels is None
    assert any(record.levelname == "WARNING" and "named LABEL_n" in record.message for record in caplog.records)


@pytest.mark.slow
def test_an_unnamed_nli_classifier_is_kept(tmp_path):
    name = "cross-encoder/nli-MiniLM2-L6-H768"
    model = transformers.AutoModelForSequenceClassification.from_pretrained(name)
    model.config.id2label = {index: f"LABEL_{index}" for index in range(3)}
    model.config.label2id = {f"LABEL_{index}": index for index in range(3)}
    model.save_pretrained(tmp_path)
    transformers.AutoTokenizer.from_pretrained(name).save_pretrained(tmp_path)
    scores, expected = (compute_scores(Reader.from_pretrained(source, precision="fp32")) for source in (tmp_path, name))
    np.testing.assert_allclose(scores, expected, atol=1e-5)
