"""A saved reader's `encoder` directory is a complete Transformers checkpoint."""

import pytest
from model_factories import FAMILIES, create_reader
from transformers import AutoTokenizer

TEXTS = ("The cow gave milk, for $10.", "Where is the ice cream?")


@pytest.mark.parametrize("family", FAMILIES)
def test_auto_tokenizer_gives_the_original_ids_and_token_types(encoders, tmp_path, family):
    create_reader(encoders(family)).save_pretrained(tmp_path / "reader")
    original, saved = map(AutoTokenizer.from_pretrained, (encoders(family), tmp_path / "reader/encoder"))
    for texts in (TEXTS[:1], TEXTS):
        options = {"return_token_type_ids": True, "padding": "max_length", "max_length": 64}
        assert dict(saved(*texts, **options)) == dict(original(*texts, **options))
    for name in ("cls_token_id", "sep_token_id", "pad_token_id", "unk_token_id"):
        assert getattr(saved, name) == getattr(original, name)


@pytest.mark.parametrize(("family", "expected"), [("bert", {0, 1}), ("roberta", set()), ("distilbert", set())])
def test_token_types_are_returned_by_default_only_if_the_encoder_uses_them(encoders, tmp_path, family, expected):
    create_reader(encoders(family)).save_pretrained(tmp_path / "reader")
    inputs = AutoTokenizer.from_pretrained(tmp_path / "reader/encoder")(*TEXTS)
    assert set(inputs.get("token_type_ids", ())) == expected
