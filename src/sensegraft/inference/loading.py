"""Loading a reader in two steps, so that inputs can be checked before the weights load."""

from typing import TYPE_CHECKING

from sensegraft.backends.base import Backend
from sensegraft.config import ReaderConfig
from sensegraft.enums import Layout, Precision
from sensegraft.errors import InputError, format_value
from sensegraft.preprocessing.processor import QuestionProcessor
from sensegraft.serialization.reader_directory import SavedReader
from sensegraft.stored_names import ADDED_WEIGHTS_FILENAME, ENCODER_DIRECTORY

if TYPE_CHECKING:
    from sensegraft.modeling.pretrained import Checkpoint


def open_reader(name: str) -> "tuple[SavedReader | Checkpoint, QuestionProcessor]":
    """Return the source of the weights of the reader or NLI checkpoint `name`, and its processor."""
    if saved := SavedReader.find(name):
        return saved, saved.load_processor()
    from sensegraft.modeling.pretrained import Checkpoint

    checkpoint = Checkpoint.open(name)
    if not checkpoint.is_nli:
        raise InputError(
            f"{name} is neither a sensegraft reader nor an NLI checkpoint, so it cannot answer yet. "
            f"Train it: sensegraft train DATA --encoder {name} --out DIR"
        )
    tokenizer, metadata = checkpoint.load_tokenizer()
    config = ReaderConfig(encoder=name, fusion="text", layout=Layout.PAIR)
    return checkpoint, QuestionProcessor(config, metadata, tokenizer, None)


def load_backend(
    source: "SavedReader | Checkpoint", config: ReaderConfig, precision: Precision | None, device: str | None
) -> Backend:
    if isinstance(source, SavedReader) and source.is_exported:
        from sensegraft.backends.onnx_runtime import OnnxBackend

        if device is not None and str(device) != "cpu":
            raise InputError(f"device is {format_value(device)}, but an export runs only on the CPU.")
        return OnnxBackend(source.directory, precision)
    from sensegraft.backends.pytorch import TorchBackend
    from sensegraft.modeling.pretrained import Checkpoint

    if not isinstance(source, SavedReader):
        return TorchBackend.load(source, config, None, precision, device)
    checkpoint = Checkpoint.open(str(source.directory / ENCODER_DIRECTORY))
    return TorchBackend.load(checkpoint, config, source.directory / ADDED_WEIGHTS_FILENAME, precision, device)
