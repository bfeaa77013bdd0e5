"""The `knowledge build` and `knowledge show` commands."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from sensegraft.cli.options import (
    KNOWLEDGE_HELP,
    EncodingOption,
    FactColumnsOption,
    OverwriteOption,
    parse_fact_columns,
)

app = Typer(help="Build a knowledge graph, or inspect one.", no_args_is_help=True)


@app.command("build")
def run_build(
    sources: Annotated[
        list[str],
        Argument(
            metavar="SOURCE...",
            help="Files of facts, knowledge directories, ConceptNet's assertions dump, or conceptnet.",
        ),
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The output directory.")],
    vectors: Annotated[
        str | None,
        Option(
            metavar="ppmi|random|numberbatch|FILE",
            help="For the gate, linear and attention fusions, which otherwise compute PPMI.",
        ),
    ] = None,
    fact_columns: FactColumnsOption = None,
    encoding: EncodingOption = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Merge sources into a knowledge directory, which loads without parsing."""
    from sensegraft.knowledge.store import Knowledge

    columns = parse_fact_columns(fact_columns)
    knowledge = Knowledge.build(
        sources, out=out, vectors=vectors, columns=columns, encoding=encoding, overwrite=overwrite
    )
    print(f"{out}: {knowledge!r}")


@app.command("show")
def run_show(
    source: Annotated[str, Argument(metavar="KNOWLEDGE", help=KNOWLEDGE_HELP)],
    term: Annotated[str, Argument(metavar="TERM")],
    second_term: Annotated[str | None, Argument(metavar="[TERM]")] = None,
    fact_columns: FactColumnsOption = None,
    encoding: EncodingOption = None,
) -> None:
    """Print a term's neighbors, or the paths between two terms."""
    from sensegraft.knowledge import browse
    from sensegraft.knowledge.store import Knowledge
    from sensegraft.outputs.terminal import format_neighbors, format_path

    knowledge = Knowledge.load(source, columns=parse_fact_columns(fact_columns), encoding=encoding)
    if second_term is None:
        concept = browse.find_concept(knowledge, term)
        print(
            *format_neighbors(knowledge.lexicon.get_name(concept), browse.get_concept_facts(knowledge, concept)),
            sep="\n",
        )
    elif paths := browse.find_shortest_paths(knowledge, term, second_term):
        print(*map(format_path, paths), sep="\n")
    else:
        print(f"No path of up to {browse.MAX_PATH_LENGTH} facts connects {term} and {second_term}.")
