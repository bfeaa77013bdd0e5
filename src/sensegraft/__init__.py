"""Multiple-choice reading comprehension with a knowledge graph grafted into a pretrained encoder."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sensegraft.data.loading import load_questions
    from sensegraft.data.question import Question
    from sensegraft.errors import InputError
    from sensegraft.inference.reader import Reader
    from sensegraft.knowledge.store import Knowledge
    from sensegraft.outputs.answer import Answer
    from sensegraft.training.api import train

__all__ = ["Answer", "InputError", "Knowledge", "Question", "Reader", "load_questions", "train"]

# Imported on first use, so that the command line starts at once and an exported reader needs no torch.
_MODULES = {
    "Answer": "outputs.answer",
    "InputError": "errors",
    "Knowledge": "knowledge.store",
    "Question": "data.question",
    "Reader": "inference.reader",
    "load_questions": "data.loading",
    "train": "training.api",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'sensegraft' has no attribute {name!r}")
    return getattr(import_module(f"sensegraft.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
