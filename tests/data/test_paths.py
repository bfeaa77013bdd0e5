"""Parts, archives and benchmark names."""

import gzip
import io
import json
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from sensegraft import InputError, load_questions
from sensegraft.io import streams
from sensegraft.io.downloads import Download

LINE = json.dumps({"question": "Which?", "options": ["x", "y"]}).encode() + b"\n"
SIZE_LIMIT = 100_000


def save_archive(path, members):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in members.items():
                archive.writestr(name, data)
        return
    with tarfile.open(path, "w" if path.suffix == ".tar" else "w:gz") as archive:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))


@pytest.mark.parametrize("filename", ["all.jsonl", "all.json", "all.csv", "all.csv.gz", "all.parquet", "all.gift"])
def test_a_part_of_a_single_table_is_rejected(tmp_path, filename):
    (tmp_path / filename).write_bytes(LINE)
    with pytest.raises(InputError, match=r"#train selects nothing.*Save each split as its own file"):
        load_questions(f"{tmp_path / filename}#train")


def test_a_filename_may_contain_a_hash_sign(tmp_path):
    (tmp_path / "quiz#2.jsonl").write_bytes(LINE)
    assert len(load_questions(f"{tmp_path}/quiz#2.jsonl")) == 1


@pytest.mark.parametrize("filename", ["a.zip", "a.tar", "a.tar.gz", "a.tgz"])
@pytest.mark.parametrize("is_gzipped", [False, True])
def test_the_size_limit_applies_to_the_sum_of_the_members(tmp_path, monkeypatch, filename, is_gzipped):
    monkeypatch.setattr(streams, "MAX_DECOMPRESSED_BYTES", SIZE_LIMIT)
    data = LINE.ljust(SIZE_LIMIT * 2 // 5)
    suffix, data = (".jsonl.gz", gzip.compress(data)) if is_gzipped else (".jsonl", data)
    save_archive(tmp_path / filename, {f"{index}{suffix}": data for index in range(2)})
    assert len(load_questions(tmp_path / filename)) == 2
    save_archive(tmp_path / filename, {f"{index}{suffix}": data for index in range(3)})
    with pytest.raises(InputError, match="decompresses to more than the limit"):
        load_questions(tmp_path / filename)


def test_the_size_limit_applies_to_a_gzipped_file_in_a_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "MAX_DECOMPRESSED_BYTES", SIZE_LIMIT)
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(LINE.ljust(SIZE_LIMIT + 1)))
    with pytest.raises(InputError, match="decompresses to more than the limit"):
        load_questions(tmp_path)


def test_a_benchmark_name_and_a_local_directory_of_its_data_set_are_distinct(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("dream").mkdir()
    Path("dream/dev.jsonl").write_bytes(LINE)
    Path("download.jsonl").write_bytes(LINE * 2)
    monkeypatch.setattr(Download, "fetch", lambda self, **_: Path("download.jsonl"))
    assert [len(load_questions(source)) for source in ("dream", "dream#dev", "dream:dev")] == [1, 1, 2]


@pytest.mark.skipif(sys.platform == "win32", reason="a Windows file name cannot contain a colon")
def test_a_local_path_with_the_exact_name_of_a_benchmark_is_ambiguous(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("dream:dev").write_bytes(LINE)
    with pytest.raises(InputError, match=r"both a benchmark and a local path\. Pass \./dream:dev"):
        load_questions("dream:dev")
    assert len(load_questions(["./dream:dev", Path("dream:dev")])) == 2
