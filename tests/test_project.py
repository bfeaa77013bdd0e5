"""The import rules of the package."""

import ast
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest
from reader_inspection import FIXTURES

import sensegraft

PACKAGE_DIRECTORY = Path(sensegraft.__file__).parent
# Each may import only those before it. `__init__` stands for `sensegraft` itself and the public names that it exports.
PACKAGE_ORDER = (
    *("errors", "enums", "stored_names", "utils", "settings", "registry", "config", "metrics", "io", "hub", "data"),
    *("knowledge", "retrieval", "preprocessing", "modeling", "fusions", "outputs", "serialization", "backends"),
    *("inference", "training", "__init__", "export", "study", "server", "cli", "__main__"),
)
TORCH_FREE_SCRIPT = """
import importlib, sys
from sensegraft import Question, Reader

output_directory, export_directories, module_names = sys.argv[1], sys.argv[2:4], sys.argv[4:]
for name in module_names:
    importlib.import_module(name)
question = Question(passage="A cow.", question="Where?", options=["farm", "bank"], answer=0)
for directory in export_directories:
    reader = Reader.from_pretrained(directory, knowledge=[("cow", "AtLocation", "farm")])
    reader.attention(reader.answer(question, effects=True))
    reader.evaluate([question])
    reader.save_pretrained(output_directory, overwrite=True)
print(sorted({"torch", "transformers"} & set(sys.modules)))
"""


def find_imported_packages(source, importing_package):
    """Return the members of PACKAGE_ORDER that `source`, a module of `importing_package`, imports in any scope."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), importing_package)
            names += [f"{module}.{alias.name}" for alias in node.names]
    children = ([*name.split("."), None][1] for name in names if name.split(".")[0] == "sensegraft")
    return {child if child in PACKAGE_ORDER else "__init__" for child in children}


def get_package_name(path):
    return ".".join(path.parent.relative_to(PACKAGE_DIRECTORY.parent).parts)


def get_top_level_name(path):
    return path.relative_to(PACKAGE_DIRECTORY).parts[0].removesuffix(".py")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import numpy, sensegraft.cli.options as options", {"cli"}),
        ("from sensegraft import cli, server", {"cli", "server"}),
        ("def main():\n    from sensegraft.cli.options import Name", {"cli"}),
        ("from .. import cli\nfrom ..server.app import create_app\nfrom . import rows", {"cli", "server", "data"}),
        ("from sensegraft import Reader", {"__init__"}),
        ("import sensegraft", {"__init__"}),
        ("import sensegraft_plugin.cli", set()),
    ],
)
def test_every_form_of_import_is_detected(source, expected):
    assert find_imported_packages(source, "sensegraft.data") == expected


def test_the_package_order_lists_every_top_level_module():
    assert sorted(PACKAGE_ORDER) == sorted(set(map(get_top_level_name, PACKAGE_DIRECTORY.rglob("*.py"))))


def test_no_package_imports_a_later_one():
    violations = [
        f"{path.relative_to(PACKAGE_DIRECTORY)} imports {name}"
        for path in PACKAGE_DIRECTORY.rglob("*.py")
        for name in find_imported_packages(path.read_bytes(), get_package_name(path))
        if PACKAGE_ORDER.index(name) > PACKAGE_ORDER.index(get_top_level_name(path))
    ]
    assert violations == []


def test_exports_and_feature_extractors_import_neither_torch_nor_transformers(tmp_path):
    fusion_modules = [
        f"{get_package_name(path)}.{path.stem}".removesuffix(".__init__")
        for path in PACKAGE_DIRECTORY.glob("fusions/*/*.py")
        if path.name != "module.py"
    ]
    assert {"sensegraft.fusions.gate", "sensegraft.fusions.text.features"} < set(fusion_modules)
    exports = [FIXTURES / "format-1/links-exported", FIXTURES / "format-2/gate-exported"]
    arguments = [tmp_path / "copy", *exports, *fusion_modules, "sensegraft.cli", "sensegraft.server.app"]
    command = [sys.executable, "-c", TORCH_FREE_SCRIPT, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert result.stdout.strip() == "[]", result.stderr
