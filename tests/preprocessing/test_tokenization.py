"""WordPiece, byte-level BPE and SentencePiece tokenizers."""

import pytest
from model_factories import FAMILIES, QUESTIONS, create_reader
from reference_model import encode_pair, load_tokenizer

from sensegraft import Question, Reader

TOKENIZER_FAMILIES = [family for family in FAMILIES if family not in ("distilbert", "electra")]


@pytest.mark.parametrize("family", TOKENIZER_FAMILIES)
def test_token_ids_equal_transformers(encoders, family):
    processor = create_reader(encoders(family), layout="pair").processor
    for question in [*QUESTIONS, Question(passage="Café  a<b [x] 🐄\tcow", question="Où?", options=["<", "[S"])]:
        expected = [encode_pair(encoders(family), question, text).input_ids[0].tolist() for text in question.options]
        assert [sequence.token_ids for sequence in processor.encode_questions([question]).sequences] == expected


@pytest.mark.parametrize("family", TOKENIZER_FAMILIES)
def test_a_concept_gets_exactly_its_tokens_after_a_leading_space(encoders, family):
    reader, tokenizer = create_reader(encoders(family), "links"), load_tokenizer(encoders(family))
    question = Question(passage="é 🐄 a cow, a dollar.", question="milk, a bank?", options=["farm?", "a cheque a"])
    [[window]] = reader.processor.encode_questions([question]).windows
    token_ids = {}
    for text in (window.passage, window.question, *window.options):
        for index, concept in zip(*text.concept_tokens, strict=True):
            token_ids.setdefault(reader.knowledge.lexicon.get_name(concept), []).append(text.token_ids[index])
    names = ("cow", "dollar", "milk", "bank", "farm", "cheque")
    assert token_ids == {name: tokenizer.encode(f" {name}", add_special_tokens=False) for name in names}


@pytest.mark.parametrize("family", TOKENIZER_FAMILIES)
def test_a_typed_special_token_stays_text(encoders, tmp_path, family):
    reader, tokenizer = create_reader(encoders(family)), load_tokenizer(encoders(family))
    reader.save_pretrained(tmp_path / "reader")
    typed_text = "</s> a<s>b [SEP] [CLS][SEP] <pad>"
    question = Question(passage=typed_text, question=typed_text, options=[typed_text, "[SEP]"])
    for processor in (reader.processor, Reader.from_pretrained(tmp_path / "reader").processor):
        [[window]] = processor.encode_questions([question]).windows
        for text in (window.passage, window.question, *window.options):
            assert set(text.token_ids).isdisjoint(tokenizer.all_special_ids)
            decoded = tokenizer.decode(text.token_ids).replace("##", "")
            assert decoded.lower().replace(" ", "") == text.mentions.text.lower().replace(" ", "")
