"""The command-line interface. Commands import their dependencies when they run, so that `--help` is fast."""

import io
import logging
import sys
from collections.abc import Sequence

import typer

from sensegraft.cli import answering, deployment, knowledge, training
from sensegraft.cli.error_handling import exit_on_error

app = typer.Typer(
    help="Multiple-choice reading comprehension with a knowledge graph fused into a pretrained encoder.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
app.add_typer(knowledge.app, name="knowledge")
app.command("train")(training.run_train)
app.command("evaluate")(answering.run_evaluate)
app.command("predict")(answering.run_predict)
app.command("ask")(answering.run_ask)
app.command("study")(training.run_study)
app.command("serve")(deployment.run_serve)
app.command("export")(deployment.run_export)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command in `arguments`, by default `sys.argv[1:]`, and raise SystemExit with its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # On Windows, the default encoding of a pipe cannot encode arrows.
    logger, handler = logging.getLogger("sensegraft"), logging.StreamHandler()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        with exit_on_error():
            app(answering.expand_ask_options(sys.argv[1:] if arguments is None else arguments), prog_name="sensegraft")
    finally:
        logger.removeHandler(handler)
