"""The documentation agrees with the code."""

import inspect
import re
import shutil
import subprocess
import sys
from pathlib import Path
from pkgutil import resolve_name

import pytest

ROOT = Path(__file__).parents[1]


def list_documented_calls():
    """Return the name and the argument text of each call in the table of the reference's Python section."""
    section = (ROOT / "docs/reference.md").read_text("utf-8").split("\n## Python\n")[1].split("\n## ")[0]
    first_cells = "".join(re.findall(r"^\| (.*?) \|", section, re.MULTILINE))
    return dict(re.findall(r"`([\w.]+)\((.*?)\)`", first_cells))


def resolve_call(name):
    name = re.sub(r"^(reader|knowledge|answer)\.", lambda match: match[0].capitalize(), name)
    return resolve_name(name if name.startswith("sensegraft.") else f"sensegraft:{name}")


def test_the_reference_lists_the_main_calls():
    assert {"Question", "Knowledge.build", "train", "reader.push_to_hub"} < set(list_documented_calls())


@pytest.mark.parametrize(("name", "argument_text"), list_documented_calls().items(), ids=list(list_documented_calls()))
def test_a_public_call_documents_each_parameter(name, argument_text):
    function = resolve_call(name)
    parameter_names = inspect.signature(function).parameters.keys() - {"self"}
    section = re.search(r"^Args:\n((?: .*\n?)+)", inspect.getdoc(function) or "", re.MULTILINE)
    assert set(re.findall(r"^ {4}\**(\w+): \S", section[1] if section else "", re.MULTILINE)) == parameter_names
    assert set(re.findall(r"(\w+)=", argument_text)) <= parameter_names


def test_relative_links_have_existing_targets():
    for page in (ROOT / "README.md", ROOT / "examples/README.md", *(ROOT / "docs").glob("*.md")):
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


@pytest.mark.slow
def test_the_readme_example_prints_the_output_in_its_comments(tmp_path):
    [code] = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    command = [sys.executable, "-X", "utf8", "-c", code]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", timeout=3600)
    assert result.stdout.splitlines() == re.findall(r"print\(.*\) +# (.*)", code), result.stderr
