"""Loading a reader whose files are truncated, from a newer version, or malicious."""

import json
import pickle
import re
import shutil
from pathlib import Path

import pytest

from sensegraft import InputError, Reader


@pytest.fixture
def directory(saved_reader, tmp_path):
    return shutil.copytree(saved_reader, tmp_path / "copy")


def update_json(path, **values):
    path.write_text(json.dumps(json.loads(path.read_text()) | values))


@pytest.mark.parametrize(
    ("filename", "message"),
    [
        ("sensegraft.json", r"{path} is corrupt \(.+\)\. Copy"),
        ("tokenizer.json", r"{path} is corrupt \(.+\)\. Copy"),
        ("graft.safetensors", r"{path} is corrupt \(.+\)\. Copy"),
        ("encoder/model.safetensors", "Cannot load the encoder {parent}: Error while deserializing"),
        ("encoder/config.json", "Cannot load the encoder {parent}: .*config.json.* not a valid JSON"),
        ("knowledge/pairs.npy", r"{parent}.* is corrupt \(.+\)"),
    ],
)
def test_a_truncated_file_is_reported_with_its_location_and_cause(directory, filename, message):
    path = directory / filename
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 2])
    with pytest.raises(InputError, match=message.format(path=re.escape(str(path)), parent=re.escape(str(path.parent)))):
        Reader.from_pretrained(directory)


def test_a_newer_format_version_asks_for_an_upgrade(directory):
    (directory / "sensegraft.json").write_text(json.dumps({"format_version": 4, "unknown_key": {}}))
    with pytest.raises(InputError, match=r"written by a newer sensegraft\. Upgrade"):
        Reader.from_pretrained(directory)


@pytest.mark.parametrize("kind", ["fusion", "head"])
def test_an_unregistered_name_asks_for_its_package(directory, kind):
    path = directory / "sensegraft.json"
    update_json(path, config=json.loads(path.read_text())["config"] | {kind: "os:system"})
    with pytest.raises(InputError, match=f"There is no {kind} 'os:system'. Choose one of .*linear.* install the"):
        Reader.from_pretrained(directory)


class CodeExecutionPayload:
    def __init__(self, marker_path):
        self.marker_path = marker_path

    def __reduce__(self):
        return Path.touch, (self.marker_path,)


def test_loading_executes_no_code_from_the_directory(directory, tmp_path):
    marker_path, encoder = tmp_path / "marker", directory / "encoder"
    (encoder / "custom.py").write_text(f"open({str(marker_path)!r}, 'w')")
    update_json(encoder / "config.json", auto_map={"AutoConfig": "custom.Config", "AutoModel": "custom.Model"})
    Reader.from_pretrained(directory)
    (encoder / "model.safetensors").unlink()
    (encoder / "pytorch_model.bin").write_bytes(pickle.dumps(CodeExecutionPayload(marker_path), protocol=2))
    with pytest.raises(InputError, match="pickle with more than weights"):
        Reader.from_pretrained(directory)
    assert not marker_path.exists()
