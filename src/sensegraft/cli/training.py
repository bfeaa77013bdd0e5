"""The `train` and `study` commands."""

import inspect
import logging
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from sensegraft.cli.options import (
    DATA_HELP,
    KNOWLEDGE_HELP,
    ColumnsOption,
    DeviceOption,
    EncodingOption,
    FactColumnsOption,
    KeysOption,
    OverwriteOption,
    parse_key_value_pairs,
    read_questions,
    resolve_knowledge,
    split_comma_values,
)
from sensegraft.enums import DEFAULT_ENCODER, DEFAULT_LAYOUT, Layout, LongPassages
from sensegraft.errors import InputError


def run_train(
    data: Annotated[list[str], Argument(metavar="DATA...", help=DATA_HELP)],
    out: Annotated[Path, Option(metavar="DIR", help="The output directory. Rerun the command to resume.")],
    dev: Annotated[
        str | None,
        Option(
            metavar="DATA",
            help="Validation data. By default, a tenth of the questions (at most about 2,000) is held out.",
        ),
    ] = None,
    encoder: Annotated[
        str | None,
        Option(metavar="NAME|DIR", help=f"The initial checkpoint or saved reader. By default {DEFAULT_ENCODER}."),
    ] = None,
    knowledge: Annotated[list[str] | None, Option("--knowledge", metavar="KNOWLEDGE", help=KNOWLEDGE_HELP)] = None,
    fact_columns: FactColumnsOption = None,
    encoding: EncodingOption = None,
    fusion: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="none, gate, linear, attention, links, text or an installed plug-in. "
            "By default links with knowledge, else none.",
        ),
    ] = None,
    head: Annotated[str | None, Option(metavar="NAME", help="linear, the default, or an installed plug-in.")] = None,
    plugin_settings: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="A setting of a plug-in fusion or head.")
    ] = None,
    layout: Annotated[
        Layout | None,
        Option(help=f"Encode the passage once per option, question or passage. By default {DEFAULT_LAYOUT}."),
    ] = None,
    epochs: Annotated[int | None, Option(metavar="N", help="By default 2, and up to 30 for few questions.")] = None,
    learning_rate: Annotated[
        float | None, Option(metavar="X", help="By default it depends on the encoder's size.")
    ] = None,
    batch_size: Annotated[int | None, Option(metavar="N", help="Questions per step. By default 16.")] = None,
    seed: Annotated[int | None, Option(metavar="N", help="By default 0.")] = None,
    hops: Annotated[
        str | None, Option(metavar="N|global", help="For gate, linear and attention. By default 2.")
    ] = None,
    layers: Annotated[list[str] | None, Option(metavar="N,...", help="The layers to fuse, counted from 0.")] = None,
    directed: Annotated[bool, Option("--directed", help="Follow facts only from subject to object.")] = False,
    keep_relations: Annotated[list[str] | None, Option(metavar="NAME,...", help="Use only these.")] = None,
    drop_relations: Annotated[list[str] | None, Option(metavar="NAME,...", help="Use all but these.")] = None,
    attributes: Annotated[list[str] | None, Option(metavar="pos,entity", help="Token attributes from spaCy.")] = None,
    max_length: Annotated[int | None, Option(metavar="N", help="Tokens per window. By default 512.")] = None,
    long_passages: Annotated[LongPassages | None, Option(help="By default, windows.")] = None,
    train_embeddings: Annotated[bool, Option("--train-embeddings", help="Also update the word embeddings.")] = False,
    lora_rank: Annotated[
        int | None, Option(metavar="N", help="Train LoRA adapters of this rank, such as 8, and freeze the encoder.")
    ] = None,
    device: DeviceOption = None,
    report_to: Annotated[
        list[str] | None, Option(metavar="NAME", help="A Trainer integration, such as tensorboard.")
    ] = None,
    columns: ColumnsOption = None,
    keys: KeysOption = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Fine-tune an encoder on labeled questions, and save the best epoch as a reader."""
    from sensegraft.outputs.summary import format_training_summary
    from sensegraft.settings import parse_setting_value
    from sensegraft.training import api

    if not api.is_first_process():
        logging.getLogger("sensegraft").setLevel(logging.WARNING)
    settings: dict[str, Any] = {
        "encoder": encoder,
        "fusion": fusion,
        "head": head,
        "layout": layout,
        "epochs": epochs,
        "learning_rate": learning_rate,
        "batch_size": batch_size,
        "seed": seed,
        "hops": hops,
        "layers": split_comma_values(layers),
        "directed": directed or None,
        "keep_relations": split_comma_values(keep_relations),
        "drop_relations": split_comma_values(drop_relations),
        "attributes": split_comma_values(attributes),
        "max_length": max_length,
        "long_passages": long_passages,
        "train_embeddings": train_embeddings or None,
        "lora_rank": lora_rank,
        "device": device,
        "report_to": split_comma_values(report_to),
    }
    for name, text in parse_key_value_pairs(plugin_settings, "--set takes NAME=VALUE, as in scale=2").items():
        if (key := name.replace("-", "_")) in (*settings, *inspect.signature(api.train).parameters):
            raise InputError(f"--set is for the settings of plug-ins. Pass {name} as --{key.replace('_', '-')}.")
        settings[key] = parse_setting_value(text)
    reader = api.train(
        read_questions(data, columns, keys, encoding),
        out=out,
        dev=None if dev is None else read_questions(dev, columns, keys, encoding),
        knowledge=resolve_knowledge(knowledge, fact_columns, encoding),
        overwrite=overwrite,
        # A fusion rejects settings that it does not define, so options that were not given are omitted.
        **{name: value for name, value in settings.items() if value is not None},
    )
    if api.is_first_process():
        print(f"Saved the reader to {out} after {reader.training['seconds']:,.0f} s of training.", file=sys.stderr)
        print(*format_training_summary(reader.training), sep="\n")


def run_study(
    file: Annotated[Path, Argument(metavar="FILE.toml", help="The data, settings, rows and seeds.")],
    out: Annotated[Path, Option(metavar="DIR", help="The output directory. Rerun the command to resume.")],
    shard: Annotated[str, Option(metavar="I/N", help="Run only the Ith of N shards, counted from 1.")] = "1/1",
    overrides: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=VALUE", help="Override in every run, as in seeds=1 or encoder=NAME."),
    ] = None,
    device: DeviceOption = None,
    estimate: Annotated[bool, Option("--estimate", help="Only check the file and estimate the time.")] = False,
) -> None:
    """Run a grid of settings over seeds, and report each against the baseline."""
    from sensegraft.study import runner

    parsed_overrides = parse_key_value_pairs(overrides, "--set takes NAME=VALUE, as in seeds=1")
    print(runner.run_study(file, out, shard=shard, overrides=parsed_overrides, device=device, estimate_only=estimate))
