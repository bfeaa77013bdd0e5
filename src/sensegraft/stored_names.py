"""Every name that is stored on disk, mapped from the Python identifier that holds its value.

The strings on the right are part of released formats. Renaming an identifier changes only the left side.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class DirectoryFormat:
    """A kind of output directory.

    Attributes:
        manifest_filename: The file that identifies a directory as being of this kind.
        file_patterns: Glob patterns, relative to the directory, of the other files that sensegraft writes there.
    """

    manifest_filename: str
    file_patterns: tuple[str, ...]


# Knowledge. Each array is NAME.npy, and `Knowledge.fingerprint` hashes them in this order.
KNOWLEDGE_MANIFEST = "knowledge.json"
GRAPH_ARRAYS = {"edge_keys": "pairs", "edge_types": "kinds", "weights": "weights", "degrees": "degrees"}
LEXICON_ARRAYS = {
    "trie": "trie",
    "key_starts": "key_starts",
    "key_concepts": "key_concepts",
    "text": "text",
    "name_starts": "name_starts",
}
VECTORS_ARRAY = "vectors"
KNOWLEDGE_MANIFEST_KEYS = {
    "relations": "relations",
    "sources": "sources",
    "license": "licence",
    "vector_source": "vector_source",
}
LINKING_VERSION_KEY = "linking_version"
KNOWLEDGE_FORMAT = DirectoryFormat(
    KNOWLEDGE_MANIFEST,
    tuple(f"{name}.npy" for name in (*GRAPH_ARRAYS.values(), *LEXICON_ARRAYS.values(), VECTORS_ARRAY)),
)

# Reader and export.
READER_MANIFEST = "sensegraft.json"
TOKENIZER_FILENAME = "tokenizer.json"
TOKENIZER_CONFIG_FILENAME = "tokenizer_config.json"
MODEL_CARD_FILENAME = "README.md"
ADDED_WEIGHTS_FILENAME = "graft.safetensors"
ENCODER_DIRECTORY = "encoder"
KNOWLEDGE_DIRECTORY = "knowledge"
ONNX_FILENAMES = {"fp32": "model.onnx", "int8": "model.int8.onnx"}
ONNX_DATA_FILENAME = "model.onnx.data"
READER_FORMAT = DirectoryFormat(
    READER_MANIFEST,
    (
        TOKENIZER_FILENAME,
        MODEL_CARD_FILENAME,
        ADDED_WEIGHTS_FILENAME,
        *ONNX_FILENAMES.values(),
        "model.onnx.data",
        *(
            f"{ENCODER_DIRECTORY}/{name}"
            for name in (
                "config.json",
                "model.safetensors",
                "model-?????-of-?????.safetensors",
                "model.safetensors.index.json",
                "tokenizer.json",
                "tokenizer_config.json",
            )
        ),
        *(f"{KNOWLEDGE_DIRECTORY}/{name}" for name in (KNOWLEDGE_MANIFEST, *KNOWLEDGE_FORMAT.file_patterns)),
    ),
)

# The keys of `config` in a reader's manifest. A fusion's or a head's settings are stored under their keyword names.
CONFIG_KEYS = {
    "encoder": "encoder",
    "fusion": "fusion",
    "fusion_settings": "fusion_settings",
    "head": "head",
    "head_settings": "head_settings",
    "layout": "layout",
    "directed": "directed",
    "keep_relations": "keep_relations",
    "drop_relations": "drop_relations",
    "max_length": "max_length",
    "long_passages": "long_passages",
    "token_roles": "token_roles",
    "vector_size": "vector_size",
    "relations": "relations",
    "temperature": "temperature",
}
ENCODER_METADATA_KEYS = {
    "first_position_id": "first_position",
    "position_count": "positions",
    "separator_count": "separators",
    "second_segment_id": "second_segment",
    "cls_id": "cls_id",
    "sep_id": "sep_id",
    "pad_id": "pad_id",
    "uses_mean_pooling": "averages_tokens",
}
ACCURACY_KEYS = {"accuracy": "accuracy", "questions": "questions", "interval": "interval"}
DIFFERENCE_KEYS = {"mean": "mean", "low": "low", "high": "high"}

# The components of a safetensors key. The encoder's weights keep Transformers' names, and a plug-in's keep its own.
WEIGHT_PREFIXES = {"encoder": "encoder.", "fusion": "graft.", "head": "head."}
WEIGHT_NAME_COMPONENTS = {
    "link_embedding": "traits",
    "attention_biases": "biases",
    "gate": "gate",
    "concept_scorer": "concept_weight",
    "tag_embeddings": "tags",
    "layers": "layers",
    "norm": "norm",
    "query": "query",
    "key": "key",
    "value": "value",
    "sentinel": "sentinel",
    "linear": "linear",
}

# The inputs of an export: the fields of `PackedBatch`. Each attention bucket's names end in its index.
BATCH_INPUTS = {
    "token_ids": "ids",
    "position_ids": "positions",
    "segment_ids": "segments",
    "attention_group_ids": "branches",
    "option_attention_bias": "branch_biases",
    "readout_indices": "readout_tokens",
    "readout_weights": "readout_weights",
}
ATTENTION_INPUTS = {
    "output_indices": "query_slots",
    "query_indices": "queries",
    "key_indices": "keys",
    "links": "links",
}
READOUT_ATTENTION_INPUTS = {
    "output_indices": "readout_query_slots",
    "query_indices": "readout_queries",
    "key_indices": "keys",
    "links": "readout_links",
}
LINK_COUNTS_INPUT = "token_traits"
CONCEPT_VECTORS_INPUT = "concept_vectors"
CONCEPT_INDICES_INPUT = "concept_slots"
TAGS_INPUT = "tags"
SCORES_OUTPUT = "scores"
ATTENTION_OUTPUT = "attention"

# The settings that are always part of a run's identity, with the value that stands in where a fusion has none.
FORMAT_1_SETTINGS: dict[str, dict[str, Any]] = {
    "reader": {
        **dict.fromkeys(("encoder", "fusion", "layout", "directed", "keep_relations", "drop_relations")),
        **dict.fromkeys(("max_length", "long_passages")),
        "hops": 2,
        "layers": [],
        "attributes": [],
    },
    "training": dict.fromkeys(("epochs", "learning_rate", "batch_size", "seed", "train_embeddings")),
}

# An unfinished training run.
CHECKPOINT_MARKER_FILENAME = "whole"
CHECKPOINT_WEIGHT_PREFIX = "model."
EPOCH_WEIGHTS_FILENAME = "weights.safetensors"
EPOCH_KEYS = {"number": "number", "accuracy": "accuracy", "scores": "scores"}
RUN_FORMAT = DirectoryFormat("run.json", ("checkpoint-*/*", "epoch-*/*"))
EPOCH_FORMAT = DirectoryFormat("dev.npz", ("weights.safetensors",))


def to_stored(instance: object, keys: Mapping[str, str]) -> dict[str, Any]:
    """Return the attributes of `instance` under their stored names."""
    return {stored_name: getattr(instance, name) for name, stored_name in keys.items()}


def from_stored(content: Mapping[str, Any], keys: Mapping[str, str]) -> dict[str, Any]:
    """Return the values of `content` under their Python names. A missing one raises `KeyError`."""
    return {name: content[stored_name] for name, stored_name in keys.items()}


# A study's output directory. Each run has runs/KEY.json, and KEY.lst if its test questions are unlabeled.
STUDY_RUNS_DIRECTORY = "runs"
STUDY_REPORT_FILENAME = "report.md"
STUDY_RESULTS_FILENAME = "results.csv"
STUDY_SEEDS_FILENAME = "seeds.csv"
STUDY_DIFFERENCE_PLOT_FILENAME = "differences.png"
STUDY_FRACTION_PLOT_FILENAME = "fractions.png"
STUDY_CHECKSUMS_FILENAME = ".checksums.json"
STUDY_RESULT_SUFFIX = ".json"
STUDY_LABELS_SUFFIX = ".lst"
STUDY_FINGERPRINT_SUFFIX = ".fingerprint"

# The fields of `StudyInputs`, as they are named in a study file, a run key and a result.
STUDY_INPUT_KEYS = {
    "train": "train",
    "dev": "dev",
    "test": "test",
    "knowledge": "knowledge",
    "vectors": "vectors",
    "shuffled": "shuffled",
    "train_fraction": "train_fraction",
    "max_questions": "most_questions",
    "fold_count": "folds",
    "is_trained": "trained",
}
# The fields of `RunDescription` and of its `content`, which are hashed into a run key.
STUDY_KEY_PARTS = {"settings": "settings", "inputs": "inputs", "content": "content"}
STUDY_FOLD_KEY = "fold"  # among the inputs of a cross-validation run
STUDY_REMOVES_FACTS_KEY = "removes_facts"  # among the inputs in the key of an untrained run
STUDY_CONTENT_KEYS = {
    "encoder": "encoder",
    "vectors": "vectors",
    "knowledge": "knowledge",
    "questions": "questions",
}
STUDY_RESULT_KEYS = {
    "key_version": "key_version",
    "inputs": "inputs",
    "settings": "settings",
    "layout": "layout",
    "training": "training",
    "predictions": "predictions",
}
STUDY_PREDICTION_KEYS = {"question_id": "id", "index": "index", "probabilities": "probabilities"}
