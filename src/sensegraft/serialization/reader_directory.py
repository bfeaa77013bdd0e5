"""Reading and writing everything in a reader's directory but the weights. Nothing here imports torch."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from tokenizers import Tokenizer

from sensegraft.config import EncoderMetadata, ReaderConfig
from sensegraft.errors import InputError, add_error_context
from sensegraft.hub import locate_reader
from sensegraft.io.manifest import read_manifest, write_manifest
from sensegraft.knowledge.store import Knowledge
from sensegraft.preprocessing.processor import QuestionProcessor
from sensegraft.serialization.migrations import READER_FORMAT_VERSION, READER_MIGRATIONS
from sensegraft.stored_names import (
    CONFIG_KEYS,
    ENCODER_DIRECTORY,
    ENCODER_METADATA_KEYS,
    KNOWLEDGE_DIRECTORY,
    MODEL_CARD_FILENAME,
    ONNX_FILENAMES,
    READER_MANIFEST,
    TOKENIZER_CONFIG_FILENAME,
    TOKENIZER_FILENAME,
    from_stored,
    to_stored,
)


@dataclass(frozen=True)
class SavedReader:
    directory: Path
    config: ReaderConfig
    metadata: EncoderMetadata
    has_knowledge: bool
    training: dict[str, Any]

    @classmethod
    def find(cls, name: str) -> "SavedReader | None":
        """Open the reader in a directory or on the hub. None means that `name` may be a plain checkpoint."""
        if (directory := locate_reader(name)) is None:
            return None
        path = directory / READER_MANIFEST
        manifest = read_manifest(path, READER_FORMAT_VERSION, migrations=READER_MIGRATIONS)
        try:
            config = ReaderConfig(**from_stored(manifest["config"], CONFIG_KEYS))
            metadata = EncoderMetadata(**from_stored(manifest["encoder"], ENCODER_METADATA_KEYS))
            return cls(directory, config, metadata, manifest["has_knowledge"], manifest["training"])
        except (KeyError, TypeError, ValidationError) as error:
            reason = " ".join(str(error).splitlines()[:2])
            raise InputError(f"{path} is corrupt ({reason}). Copy the reader again.") from None

    @property
    def is_exported(self) -> bool:
        return any((self.directory / filename).exists() for filename in ONNX_FILENAMES.values())

    def load_tokenizer(self) -> Tokenizer:
        try:
            return Tokenizer.from_file(str(self.directory / TOKENIZER_FILENAME))
        except Exception as error:  # tokenizers raises no narrower type
            raise InputError(
                f"{self.directory / TOKENIZER_FILENAME} is corrupt ({error}). Copy the reader again."
            ) from None

    def load_knowledge(self) -> Knowledge | None:
        if not self.has_knowledge:
            return None
        # Formats 1 and 2 also stored the facts that these settings exclude, and the reader learned with their degrees.
        return Knowledge.load(self.directory / KNOWLEDGE_DIRECTORY).select_relations(
            keep=self.config.keep_relations, drop=self.config.drop_relations, keep_degrees=True
        )

    def load_processor(self) -> QuestionProcessor:
        tokenizer, knowledge = self.load_tokenizer(), self.load_knowledge()
        with add_error_context(self.directory):
            return QuestionProcessor(self.config, self.metadata, tokenizer, knowledge)


def save_metadata(directory: Path, processor: QuestionProcessor, training: dict[str, Any]) -> None:
    """Write everything but the weights, which must have been written already."""
    from sensegraft.serialization.model_card import create_model_card

    config, knowledge = processor.config, processor.knowledge
    if knowledge is not None:
        knowledge.write_files(directory / KNOWLEDGE_DIRECTORY)
    tokenizer_json = processor.tokenizer.tokenizer.to_str()
    (directory / TOKENIZER_FILENAME).write_text(tokenizer_json, encoding="utf-8")
    if (encoder_directory := directory / ENCODER_DIRECTORY).exists():
        (encoder_directory / TOKENIZER_FILENAME).write_text(tokenizer_json, encoding="utf-8")
        tokenizer_config = json.dumps(_create_tokenizer_config(processor), indent=2)
        (encoder_directory / TOKENIZER_CONFIG_FILENAME).write_text(tokenizer_config, encoding="utf-8")
    if training and knowledge is not processor.training_knowledge:
        training = training | {"knowledge_replaced": True}
    if (encoder_path := Path(config.encoder)).is_absolute() or encoder_path.exists():
        # A reader is meant to be shared, and a local path is private.
        config = config.model_copy(update={"encoder": f"./{encoder_path.name}"})
    create_model_card(config, training, knowledge).save(directory / MODEL_CARD_FILENAME)
    content = {
        "config": to_stored(config, CONFIG_KEYS),
        "encoder": to_stored(processor.metadata, ENCODER_METADATA_KEYS),
        "has_knowledge": knowledge is not None,
        "training": training,
    }
    write_manifest(directory / READER_MANIFEST, READER_FORMAT_VERSION, content)


def _create_tokenizer_config(processor: QuestionProcessor) -> dict[str, Any]:
    """Return what `transformers.AutoTokenizer` needs beside tokenizer.json."""
    metadata, tokenizer = processor.metadata, processor.tokenizer.tokenizer
    special_tokens = [token.content for token in tokenizer.get_added_tokens_decoder().values() if token.special]
    return {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "model_max_length": metadata.position_count,
        "model_input_names": ["input_ids", *["token_type_ids"] * metadata.second_segment_id, "attention_mask"],
        "cls_token": tokenizer.id_to_token(metadata.cls_id),
        "sep_token": tokenizer.id_to_token(metadata.sep_id),
        "pad_token": tokenizer.id_to_token(metadata.pad_id),
        **{
            f"{kind}_token": token
            for token in special_tokens
            for kind in ("unk", "mask")
            if token[1:-1].lower() == kind
        },
    }
