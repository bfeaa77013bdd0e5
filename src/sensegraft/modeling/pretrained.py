"""Loading a Transformers checkpoint without running any of its code, and with no weight left uninitialized."""

import logging
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from sensegraft.config import EncoderMetadata
from sensegraft.errors import InputError
from sensegraft.hub import split_revision, translate_hub_errors
from sensegraft.modeling.encoders import get_encoder_family
from sensegraft.modeling.entailment import find_entailment_labels, has_unnamed_labels, infer_label_names

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Checkpoint:
    """Everything but the weights, so that inputs can be checked before those load."""

    name: str  # a directory, or a hub id with an optional "@revision"
    config: Any

    @classmethod
    def open(cls, name: str) -> "Checkpoint":
        location, revision = split_revision(name)
        with _translate_load_errors(name):
            model_type = transformers.PreTrainedConfig.get_config_dict(location, revision=revision)[0].get("model_type")
            if model_type is None:
                raise InputError(f"{name} has no config.json, so it is not a reader or an encoder. Check the path.")
            family = get_encoder_family(model_type)
        checkpoint = cls(name, _load(transformers.AutoConfig, name))
        family.check_config(checkpoint.config)
        if has_unnamed_labels(checkpoint.config):
            checkpoint._name_labels()
        return checkpoint

    @property
    def is_nli(self) -> bool:
        return find_entailment_labels(self.config.id2label) is not None

    def load_tokenizer(self) -> tuple[Tokenizer, EncoderMetadata]:
        config, family, tokenizer = self.config, get_encoder_family(self.config.model_type), self._load_auto_tokenizer()
        first_position_id = config.pad_token_id + 1 if family.positions_follow_padding else 0
        metadata = EncoderMetadata(
            first_position_id=first_position_id,
            position_count=config.max_position_embeddings - first_position_id,
            separator_count=family.separator_count,
            second_segment_id=int(getattr(config, "type_vocab_size", 1) > 1 and not family.positions_follow_padding),
            cls_id=tokenizer.cls_token_id,
            sep_id=tokenizer.sep_token_id,
            pad_id=tokenizer.pad_token_id or 0,
            uses_mean_pooling=self.is_nli and getattr(config, "classifier_pooling", "cls") == "mean",
        )
        return tokenizer.backend_tokenizer, metadata

    def load_model(self) -> Any:
        """Return Transformers' sequence classifier for an NLI checkpoint, and otherwise its base model."""
        return self._load_model(with_classifier=self.is_nli)

    def _load_model(self, *, with_classifier: bool) -> Any:
        # A config may name an attention kernel to download and run. "eager" prevents that.
        model, report = _load(
            transformers.AutoModelForSequenceClassification if with_classifier else transformers.AutoModel,
            self.name,
            config=self.config,
            dtype=torch.float32,
            attn_implementation="eager",
            output_loading_info=True,
        )
        if not with_classifier and hasattr(model, "pooler"):
            model.pooler = None
        if missing := sorted(set(report["missing_keys"]) & set(model.state_dict())):
            raise InputError(
                f"{self.name} lacks {len(missing)} pretrained weights, such as {missing[0]}. Use a complete checkpoint."
            )
        return model

    def _load_auto_tokenizer(self) -> Any:
        tokenizer = _load(transformers.AutoTokenizer, self.name)
        # Without tokenizer files, Transformers builds a tokenizer that has only its special tokens.
        if len(tokenizer) <= len(tokenizer.all_special_ids) or None in (tokenizer.cls_token_id, tokenizer.sep_token_id):
            raise InputError(f"{self.name} has no usable tokenizer. Save the tokenizer into the same directory.")
        return tokenizer

    def _name_labels(self) -> None:
        with torch.random.fork_rng(devices=[]):
            id2label = infer_label_names(self._load_model(with_classifier=True), self._load_auto_tokenizer())
        if id2label is None:
            logger.warning(
                "The classifier of %s is not used: its labels are named LABEL_n, and it does not behave as an NLI "
                "classifier on probe sentences. If it is one, name entailment and contradiction in id2label of its "
                "config.json.",
                self.name,
            )
            return
        logger.info("The labels of %s are named LABEL_n. Probe sentences identify them as %s.", self.name, id2label)
        self.config.id2label, self.config.label2id = id2label, {name: index for index, name in id2label.items()}


@contextmanager
def silence_transformers() -> Iterator[None]:
    """Suppress Transformers' load reports and progress bars. The conditions that matter raise errors here."""
    logs = transformers.logging
    verbosity, had_progress_bars = logs.get_verbosity(), logs.is_progress_bar_enabled()
    logs.set_verbosity_error()
    logs.disable_progress_bar()
    try:
        yield
    finally:
        logs.set_verbosity(verbosity)
        if had_progress_bars:
            logs.enable_progress_bar()


@contextmanager
def _translate_load_errors(name: str) -> Iterator[None]:
    with translate_hub_errors(f"Cannot load the encoder {name}", "Check the name, the directory or the network."):
        try:
            yield
        except pickle.UnpicklingError:
            raise InputError(f"{name} holds a pickle with more than weights. Use a safetensors checkpoint.") from None


def _load(auto_class: Any, name: str, **options: Any) -> Any:
    location, revision = split_revision(name)
    with _translate_load_errors(name), silence_transformers():
        try:
            return auto_class.from_pretrained(location, revision=revision, trust_remote_code=False, **options)
        except OSError as error:
            # Transformers reports a failed request for the weights as a missing file. Repeating it raises the cause.
            if "does not appear to have a file named" in str(error) and not Path(location).is_dir():
                hf_hub_download(location, transformers.utils.SAFE_WEIGHTS_NAME, revision=revision)
            raise
