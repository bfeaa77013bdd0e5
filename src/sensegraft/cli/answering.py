"""The `evaluate`, `predict` and `ask` commands."""

import json
import os
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option

from sensegraft.backends import onednn_cache
from sensegraft.cli.input_protection import check_output_is_not_input, is_input_file, list_data_files, list_stored_files
from sensegraft.cli.options import (
    ColumnsOption,
    DataArgument,
    DeviceOption,
    EncodingOption,
    FactColumnsOption,
    JsonOption,
    KeysOption,
    KnowledgeOption,
    OverwriteOption,
    PrecisionOption,
    ReaderArgument,
    read_questions,
    resolve_knowledge,
)
from sensegraft.errors import InputError


def run_evaluate(
    reader_name: ReaderArgument,
    data: DataArgument,
    knowledge: KnowledgeOption = None,
    fact_columns: FactColumnsOption = None,
    encoding: EncodingOption = None,
    no_knowledge: Annotated[bool, Option("--no-knowledge", help="Remove every fact.")] = False,
    group_by: Annotated[str | None, Option(metavar="COLUMN", help="Also give accuracy by this column.")] = None,
    columns: ColumnsOption = None,
    keys: KeysOption = None,
    precision: PrecisionOption = None,
    device: DeviceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure accuracy and calibration on labeled questions."""
    from sensegraft.data.question import require_answers
    from sensegraft.inference.evaluation import group_by_column
    from sensegraft.inference.reader import Reader
    from sensegraft.outputs.terminal import format_evaluation

    if knowledge and no_knowledge:
        raise InputError("--no-knowledge would ignore --knowledge. Pass only one of them.")
    questions = read_questions(data, columns, keys, encoding)
    require_answers(questions, "evaluate")
    group_by_column(questions, group_by)  # Validates the column name before the weights are loaded.
    onednn_cache.set_kernel_cache_capacity(onednn_cache.BATCH_CACHE_CAPACITY)
    knowledge_source = resolve_knowledge(knowledge, fact_columns, encoding)
    reader = Reader.from_pretrained(
        reader_name, knowledge=knowledge_source, precision=precision, device=device, check=questions
    )
    evaluation = asdict((reader.without_knowledge() if no_knowledge else reader).evaluate(questions, group_by=group_by))
    print(json.dumps(evaluation) if as_json else "\n".join(format_evaluation(evaluation)))


def run_predict(
    reader_name: ReaderArgument,
    data: DataArgument,
    knowledge: KnowledgeOption = None,
    fact_columns: FactColumnsOption = None,
    encoding: EncodingOption = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="A .jsonl, .csv or .lst file to write.")] = None,
    columns: ColumnsOption = None,
    keys: KeysOption = None,
    precision: PrecisionOption = None,
    device: DeviceOption = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Answer a file of questions. Prints JSON Lines unless --out is given."""
    from sensegraft.inference.reader import Reader
    from sensegraft.io.streams import read_text
    from sensegraft.outputs.prediction_files import (
        check_prediction_path,
        is_preserved_by_review_csv,
        write_json_lines,
        write_predictions,
    )

    if out is not None:
        check_prediction_path(out, overwrite=overwrite)
        check_output_is_not_input(out, "--out", list_stored_files([reader_name, *(knowledge or ())]))
    questions = read_questions(data, columns, keys, encoding)
    if out is not None:
        only_appends_columns = (
            out.suffix.lower() == ".csv"
            and is_input_file(out, data)
            and is_preserved_by_review_csv(read_text(out, encoding=encoding), questions)
        )
        if not only_appends_columns:
            check_output_is_not_input(out, "--out", list_data_files(data))
    onednn_cache.set_kernel_cache_capacity(onednn_cache.BATCH_CACHE_CAPACITY)
    knowledge_source = resolve_knowledge(knowledge, fact_columns, encoding)
    reader = Reader.from_pretrained(
        reader_name, knowledge=knowledge_source, precision=precision, device=device, check=questions
    )
    answers = reader.predict(questions)
    if out is None:
        write_json_lines(answers, sys.stdout)
    else:
        write_predictions(answers, out, overwrite=overwrite)
        print(f"Wrote {len(answers):,} predictions to {out}", file=sys.stderr)


def run_ask(
    reader_name: ReaderArgument,
    question_text: Annotated[str, Option("--question", metavar="TEXT", help="The question.")],
    options: Annotated[list[str], Option("--option", metavar="TEXT...", help="Two or more options.")],
    passage: Annotated[
        str, Option(metavar="TEXT", help="The passage, or a .txt file that contains it.", show_default=False)
    ] = "",
    knowledge: KnowledgeOption = None,
    fact_columns: FactColumnsOption = None,
    encoding: EncodingOption = None,
    effects: Annotated[bool, Option("--effects", help="Measure each fact's effect on the probabilities.")] = False,
    html: Annotated[Path | None, Option(metavar="FILE", help="Write HTML with the effects and a heat map.")] = None,
    precision: PrecisionOption = None,
    device: DeviceOption = None,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Answer one question, and show the evidence for each option."""
    from sensegraft.data.question import Question
    from sensegraft.inference.reader import Reader
    from sensegraft.io.atomic_write import check_output_path, write_atomically
    from sensegraft.io.streams import read_text
    from sensegraft.outputs.terminal import format_answer

    passage_files = [passage] if _is_passage_file(passage) else []
    if html is not None:
        check_output_is_not_input(html, "--html", list_stored_files([reader_name, *(knowledge or ()), *passage_files]))
        check_output_path(html, overwrite=overwrite)
    if passage_files:
        passage = read_text(Path(passage), encoding=encoding)
    question = Question(passage=passage, question=question_text, options=options)
    knowledge_source = resolve_knowledge(knowledge, fact_columns, encoding)
    reader = Reader.from_pretrained(
        reader_name, knowledge=knowledge_source, precision=precision, device=device, check=[question]
    )
    answer = reader.answer(question, effects=effects or html is not None)
    print(
        json.dumps(answer.to_dict(evidence=True))
        if as_json
        else "\n".join(format_answer(answer, has_knowledge=reader.knowledge is not None))
    )
    if html is not None:
        from sensegraft.outputs.html import render_answer

        document = render_answer(answer, reader.attention(answer), template="report.html")
        with write_atomically(html, overwrite=overwrite) as temporary_path:
            temporary_path.write_text(document, encoding="utf-8")
        print(f"Wrote {html}", file=sys.stderr)


def expand_ask_options(arguments: Sequence[str]) -> list[str]:
    """Rewrite `ask READER --option a b` as `ask READER --option a --option b`. Typer has no variadic options."""
    if len(arguments) < 2 or arguments[0] != "ask" or arguments[1].startswith("-"):
        return list(arguments)
    expanded: list[str] = []
    for argument in arguments:
        if expanded[-2:-1] == ["--option"] and not argument.startswith("--") and argument != "-h":
            expanded.append("--option")
        expanded.append(argument)
    return expanded


def _is_passage_file(passage: str) -> bool:
    # Unlike Path.is_file, os.path.isfile returns False for a string that is too long to be a path.
    return passage.lower().endswith(".txt") and (" " not in passage or os.path.isfile(passage))  # noqa: PTH113
