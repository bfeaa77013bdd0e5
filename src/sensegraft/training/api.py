"""`train`: from questions and knowledge to a saved reader."""

import logging
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sensegraft.data.loading import QuestionSource, load_questions
from sensegraft.errors import InputError
from sensegraft.inference.reader import KnowledgeSource, Reader
from sensegraft.io.atomic_write import check_output_path
from sensegraft.io.paths import StrPath
from sensegraft.knowledge.store import Knowledge
from sensegraft.outputs.summary import get_chance_warning, get_no_gain_warning
from sensegraft.stored_names import READER_FORMAT
from sensegraft.training.job import create_job

logger = logging.getLogger(__name__)


def train(
    questions: QuestionSource,
    *,
    out: StrPath | None = None,
    dev: QuestionSource | None = None,
    knowledge: KnowledgeSource | None = None,
    overwrite: bool = False,
    device: str | None = None,
    report_to: str | Sequence[str] = (),
    **settings: Any,
) -> Reader:
    """Fine-tune an encoder.

    Args:
        questions: Labelled questions. Anything that `load_questions` accepts.
        out: The directory in which to save the reader. With it, the same call resumes an interrupted run.
        dev: The questions that select the epoch and fit the temperature. By default, a tenth of `questions`.
        knowledge: Anything that `Knowledge.load` accepts.
        overwrite: Replace the reader in `out`, or an unfinished run there that has other settings.
        device: "cpu", or an accelerator such as "cuda" or "mps". By default, the accelerator if there is one.
        report_to: The names of `transformers.Trainer` integrations, such as "tensorboard".
        **settings: Those of docs/reference.md, such as `encoder`, `fusion` and `epochs`, and those that the chosen
            fusion and head accept.

    Returns:
        The reader of the epoch with the highest dev accuracy, or the starting reader if training did not beat it.

    Raises:
        InputError: If the data or settings are invalid, which is detected before the weights load.
    """
    reporters = [report_to] if isinstance(report_to, str) else report_to
    if reporters:
        _check_reporters(reporters)
    if out is not None:
        check_output_path(Path(out), overwrite=overwrite, directory_format=READER_FORMAT)
    elif int(os.environ.get("WORLD_SIZE", 1)) > 1:
        raise InputError("Several processes share their checkpoints through a directory. Pass it as out.")
    job = create_job(
        load_questions(questions),
        None if dev is None else load_questions(dev),
        None if knowledge is None else Knowledge.load(knowledge),
        settings,
    )
    from sensegraft.training.fit import run_job

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary_directory:
        reader = run_job(
            job,
            Path(out or Path(temporary_directory, "reader")),
            overwrite=overwrite,
            device=device,
            report_to=reporters,
        )
    if is_first_process():
        for warning in filter(None, (get_no_gain_warning(reader.training), get_chance_warning(reader.training))):
            logger.warning(warning)
    return reader


def is_first_process() -> bool:
    return os.environ.get("RANK", "0") == "0"


def _check_reporters(names: Sequence[str]) -> None:
    from transformers.integrations import get_available_reporting_integrations

    installed = get_available_reporting_integrations()
    if missing := [name for name in names if name not in installed]:
        raise InputError(f"Trainer cannot report to {missing[0]}. Check the name, or run: pip install {missing[0]}")
