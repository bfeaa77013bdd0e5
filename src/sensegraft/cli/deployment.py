"""The `serve` and `export` commands."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from sensegraft.backends import onednn_cache
from sensegraft.cli.options import (
    DeviceOption,
    EncodingOption,
    FactColumnsOption,
    KnowledgeOption,
    OverwriteOption,
    PrecisionOption,
    ReaderArgument,
    resolve_knowledge,
)


def run_serve(
    reader_name: ReaderArgument,
    host: Annotated[str, Option(metavar="H", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 selects a free port.")] = 8000,
    knowledge: KnowledgeOption = None,
    fact_columns: FactColumnsOption = None,
    encoding: EncodingOption = None,
    precision: PrecisionOption = None,
    device: DeviceOption = None,
) -> None:
    """Answer over HTTP, with a playground page for questions and facts."""
    from sensegraft.inference.reader import Reader
    from sensegraft.server.listener import run_server

    def load_reader() -> Reader:
        knowledge_source = resolve_knowledge(knowledge, fact_columns, encoding)
        return Reader.from_pretrained(reader_name, knowledge=knowledge_source, precision=precision, device=device)

    onednn_cache.set_kernel_cache_capacity(onednn_cache.SERVER_CACHE_CAPACITY)
    run_server(load_reader, host, port)


def run_export(
    reader_name: ReaderArgument,
    out: Annotated[Path, Option(metavar="DIR", help="The output directory.")],
    knowledge: KnowledgeOption = None,
    fact_columns: FactColumnsOption = None,
    encoding: EncodingOption = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Write a reader as ONNX, in fp32 and int8, to run without torch."""
    from sensegraft.export import export

    export(reader_name, out, knowledge=resolve_knowledge(knowledge, fact_columns, encoding), overwrite=overwrite)
    print(f"Exported to {out}. Use it as a READER, with --precision int8 for the highest throughput.", file=sys.stderr)
