"""The tables of docs/architecture.md agree with the code."""

import ast
import re
from pathlib import Path

import numpy as np
import pytest
import torch
from tokenizers import Tokenizer, models, pre_tokenizers

from sensegraft import Question
from sensegraft.config import EncoderMetadata, ReaderConfig
from sensegraft.enums import Layout
from sensegraft.modeling.attention import BlockAttention
from sensegraft.modeling.encoders import ENCODER_FAMILIES
from sensegraft.preprocessing.attention_index import PackingConfig
from sensegraft.preprocessing.batch import PackedBatch
from sensegraft.preprocessing.collator import collate_sequences
from sensegraft.preprocessing.processor import QuestionProcessor

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs/architecture.md").read_text("utf-8")
QUESTIONS = [
    Question(passage="cows graze", question="who", options=["cows", "hens"]),
    Question(passage="cows graze", question="where", options=["fields", "barns"]),
]
TOKENS = ["[CLS]", "[SEP]", "[PAD]", "cows", "graze", "who", "where", "hens", "fields", "barns"]
BERT_METADATA = EncoderMetadata(
    first_position_id=0,
    position_count=512,
    separator_count=1,
    second_segment_id=1,
    cls_id=0,
    sep_id=1,
    pad_id=2,
    uses_mean_pooling=False,
)
MASK_SYMBOLS = {0.0: ".", 0.5: "h", 1.0: "x"}  # by the multiplier of the attention weight


def get_section(heading):
    return re.search(rf"^#+ {re.escape(heading)}\n(.*?)(?=^#|\Z)", PAGE, re.DOTALL | re.MULTILINE)[1]


def parse_table(heading):
    """Return the body rows of the first table under `heading`, as lists of cells without backticks."""
    table = re.search(r"(^\|.*\n)+", get_section(heading), re.MULTILINE)[0]
    return [[cell.strip() for cell in line.replace("`", "").split("|")[1:-1]] for line in table.splitlines()[2:]]


def compute_layout_table(layout):
    """Return the number of sequences for `QUESTIONS`, and the first one's rows with the mask that the model builds."""
    tokenizer = Tokenizer(models.WordLevel({token: index for index, token in enumerate(TOKENS)}, "[PAD]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    processor = QuestionProcessor(ReaderConfig(layout=layout), BERT_METADATA, tokenizer, None)
    sequences = processor.encode_questions(QUESTIONS).sequences
    packing = PackingConfig(max_tokens=64, has_fixed_buckets=False, pad_to_multiple_of=1)
    batch = collate_sequences(sequences[:1], processor, packing).map_arrays(lambda _, array: torch.from_numpy(array))

    multipliers, length = np.zeros([len(batch.token_ids)] * 2), len(sequences[0])
    for bucket in BlockAttention.from_batch(batch, head_count=1, dtype=torch.float32).buckets:
        multipliers[bucket.query_indices[:, :, None], bucket.key_indices[:, None, :]] = bucket.mask[:, 0].exp()
    rows = [
        [
            str(index),
            TOKENS[batch.token_ids[index]],
            *(str(int(ids[index])) for ids in (batch.position_ids, batch.segment_ids, batch.attention_group_ids)),
            "".join(MASK_SYMBOLS[round(value, 4)] for value in multipliers[index, :length]),
        ]
        for index in range(length)
    ]
    return len(sequences), rows


@pytest.mark.parametrize("layout", list(Layout))
def test_worked_example_matches_the_layout(layout):
    sequence_count, rows = compute_layout_table(layout)
    assert parse_table(f"`{layout}`") == rows
    assert f"The example has {sequence_count} sequence" in " ".join(get_section(f"`{layout}`").split())


def test_package_table_lists_every_package_after_those_that_it_imports():
    names = [name.removesuffix(".py").strip("/") for row in parse_table("Packages") for name in row[0].split(", ")]
    package_directory = ROOT / "src/sensegraft"
    paths = [
        path for path in package_directory.rglob("*.py") if path.parent != package_directory or path.name[0] != "_"
    ]
    package_names = {path: path.relative_to(package_directory).parts[0].removesuffix(".py") for path in paths}
    assert sorted(names) == sorted(set(package_names.values()))
    for path, name in package_names.items():
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and (match := re.match(r"sensegraft\.(\w+)", node.module or "")):
                assert names.index(match[1]) <= names.index(name), f"{path} imports {node.module}"


def test_batch_table_lists_every_field():
    assert [name for row in parse_table("The batch") for name in row[0].split(", ")] == list(PackedBatch._fields)


def test_every_encoder_family_is_named():
    listed = re.search(r"The families are (.*?)\. ", " ".join(get_section("Adding an encoder family").split()))[1]
    assert set(re.split(r", | and ", listed)) == {family.title for family in ENCODER_FAMILIES.values()}
