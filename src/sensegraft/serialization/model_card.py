"""The model card that is saved with a reader."""

import json
from importlib.resources import files
from typing import Any

from huggingface_hub import ModelCard, ModelCardData

from sensegraft.config import ReaderConfig
from sensegraft.hub import split_revision
from sensegraft.knowledge.store import Knowledge
from sensegraft.outputs.summary import format_training_summary


def create_model_card(config: ReaderConfig, training: dict[str, Any], knowledge: Knowledge | None) -> ModelCard:
    settings = config.model_dump(mode="json", exclude={"relations", "token_roles", "fusion_settings", "head_settings"})
    settings |= config.fusion_settings | config.head_settings | training.get("settings", {})
    return ModelCard.from_template(
        ModelCardData(
            library_name="sensegraft",
            pipeline_tag="multiple-choice",
            language="en",
            base_model=None if config.encoder.startswith(".") else split_revision(config.encoder)[0],
        ),
        template_str=files(__package__).joinpath("model_card.md.jinja").read_text(encoding="utf-8"),
        config=config,
        training=training,
        summary=format_training_summary(training) if training else [],
        knowledge=knowledge,
        settings={name: json.dumps(value) for name, value in settings.items()},
        code=_format_as_code,
    )


def _format_as_code(*texts: str) -> str:
    """Return Markdown code spans. A user's text can neither close a span nor start a line."""
    return ", ".join("`" + " ".join(text.replace("`", "'").split()) + "`" for text in texts)
