"""The names in a saved reader, as literals. Changing one needs a new format version and a migration."""

import json

import numpy as np
import pytest
from model_factories import QUESTIONS, create_knowledge, create_reader
from reader_inspection import list_files
from safetensors.numpy import load_file

from sensegraft import train
from sensegraft.backends.onnx_runtime import ONNX_PACKING
from sensegraft.fusions.concept_vectors import features as vector_features
from sensegraft.preprocessing.collator import collate_sequences

ATTENTION_WEIGHT_NAMES = {
    "graft.concept_weight.weight",
    "graft.layers.1.norm.weight",
    "graft.layers.1.norm.bias",
    "graft.layers.1.query.weight",
    "graft.layers.1.key.weight",
    "graft.layers.1.value.weight",
    "graft.layers.1.sentinel",
}
COMMON_INPUT_NAMES = {
    *("ids", "positions", "segments", "branches", "branch_biases", "readout_tokens", "readout_weights"),
    *("queries_0", "keys_0", "query_slots", "readout_queries_0", "readout_query_slots"),
}
SECOND_BUCKET_INPUT_NAMES = {"queries_1", "keys_1", "readout_queries_1"}
LINK_INPUT_NAMES = {"token_traits", "links_0", "readout_links_0"}


def test_a_reader_has_these_file_names(encoders, tmp_path):
    create_reader(encoders(), "gate").save_pretrained(tmp_path / "reader")
    assert list_files(tmp_path / "reader") == [
        "README.md",
        "encoder/config.json",
        "encoder/model.safetensors",
        "encoder/tokenizer.json",
        "encoder/tokenizer_config.json",
        "graft.safetensors",
        "knowledge/degrees.npy",
        "knowledge/key_concepts.npy",
        "knowledge/key_starts.npy",
        "knowledge/kinds.npy",
        "knowledge/knowledge.json",
        "knowledge/name_starts.npy",
        "knowledge/pairs.npy",
        "knowledge/text.npy",
        "knowledge/trie.npy",
        "knowledge/vectors.npy",
        "knowledge/weights.npy",
        "sensegraft.json",
        "tokenizer.json",
    ]


def test_a_trained_reader_has_these_manifest_keys(encoders, tmp_path):
    train(QUESTIONS, dev=QUESTIONS, encoder=encoders(), knowledge=create_knowledge(), epochs=1, out=tmp_path / "reader")
    manifest = json.loads((tmp_path / "reader/sensegraft.json").read_text())
    assert manifest["format_version"] == 3
    assert set(manifest) == {"format_version", "config", "encoder", "has_knowledge", "training"}
    assert set(manifest["config"]) == {
        *("encoder", "fusion", "fusion_settings", "head", "head_settings", "layout", "directed", "keep_relations"),
        *("drop_relations", "max_length", "long_passages", "token_roles", "vector_size", "relations", "temperature"),
    }
    assert manifest["config"]["token_roles"] == ["option_summary"]
    assert set(manifest["encoder"]) == {
        *("first_position", "positions", "separators", "second_segment", "cls_id", "sep_id", "pad_id"),
        "averages_tokens",
    }
    training = manifest["training"]
    assert set(training) == {
        *("data", "questions", "settings", "added_parameters", "best_epoch", "dev", "chance", "seconds"),
        *("dev_before_training", "dev_after_training", "dev_without_knowledge", "knowledge_gain"),
    }
    assert set(training["settings"]) == {"epochs", "learning_rate", "batch_size", "seed", "train_embeddings"}
    assert set(training["dev"]) == {"accuracy", "questions", "interval"}
    assert set(training["knowledge_gain"]) == {"mean", "low", "high"}
    assert set(json.loads((tmp_path / "reader/knowledge/knowledge.json").read_text())) == {
        *("format_version", "relations", "sources", "licence", "vector_source", "linking_version"),
    }


@pytest.mark.parametrize(
    ("fusion", "setting_names", "weight_names"),
    [
        ("none", set(), set()),
        ("text", set(), set()),
        ("links", {"layers"}, {"graft.traits.weight", "graft.biases.0", "graft.biases.1"}),
        ("gate", {"hops", "attributes"}, {"graft.concept_weight.weight", "graft.gate.weight"}),
        (
            "linear",
            {"hops", "attributes", "layers"},
            {"graft.concept_weight.weight", "graft.layers.0.weight", "graft.layers.1.weight"},
        ),
        ("attention", {"hops", "attributes", "layers"}, ATTENTION_WEIGHT_NAMES),
    ],
)
def test_a_fusion_stores_these_settings_and_weights(encoders, tmp_path, fusion, setting_names, weight_names):
    create_reader(encoders(), fusion).save_pretrained(tmp_path / "reader")
    config = json.loads((tmp_path / "reader/sensegraft.json").read_text())["config"]
    assert set(config["fusion_settings"]) == setting_names
    assert set(load_file(tmp_path / "reader/graft.safetensors")) == {"head.linear.weight", *weight_names}


def list_input_names(processor):
    sequences = processor.encode_questions(QUESTIONS).sequences
    return set(collate_sequences(sequences, processor, ONNX_PACKING).to_named_arrays())


@pytest.mark.parametrize(
    ("fusion", "layout", "input_names"),
    [
        ("none", "pair", set()),
        ("text", "shared", SECOND_BUCKET_INPUT_NAMES),
        *((fusion, "joint", {"concept_vectors", "concept_slots"}) for fusion in ("gate", "linear", "attention")),
        ("links", "joint", LINK_INPUT_NAMES),
        ("links", "shared", {*LINK_INPUT_NAMES, *SECOND_BUCKET_INPUT_NAMES, "links_1", "readout_links_1"}),
    ],
)
def test_an_export_has_these_input_names(encoders, fusion, layout, input_names):
    assert list_input_names(create_reader(encoders(), fusion, layout).processor) == COMMON_INPUT_NAMES | input_names


def test_token_attributes_have_these_input_and_weight_names(encoders, tmp_path, monkeypatch):
    monkeypatch.setattr(vector_features, "load_tagger", lambda: None)
    monkeypatch.setattr(vector_features, "tag_words", lambda texts, _: [np.array([[0, 1, 1]]) for _ in texts])
    reader = create_reader(encoders(), "gate", attributes=["pos"])
    assert list_input_names(reader.processor) == COMMON_INPUT_NAMES | {"concept_vectors", "concept_slots", "tags"}
    reader.save_pretrained(tmp_path / "reader")
    assert "graft.tags.0.weight" in load_file(tmp_path / "reader/graft.safetensors")
