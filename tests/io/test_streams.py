"""Text decoding and decompression limits."""

import gzip
import io

import pytest

from sensegraft import InputError
from sensegraft.io import streams
from sensegraft.io.streams import decode_text, decode_utf8, open_bytes, read_bytes, read_limited, read_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("option", ["the café", "stop—go", "it doesn’t matter", "“maybe” or “never”"])
def test_the_encoding_is_detected(encoding, option):
    text = f"question,A,B\nWhat did the waiter reply?,{option},nothing\n"
    assert decode_text(text.encode(encoding)) == text


@pytest.mark.parametrize("option", ["the café", "it doesn’t matter", "“maybe” or “never”"])
def test_mac_roman_is_detected(option):
    text = f"question,A,B\nWhat did the waiter reply?,{option},nothing\n"
    assert decode_text(text.encode("mac-roman")) == text


@pytest.mark.parametrize(
    ("text", "encoding"), [("Žižek, Þór", "cp1252"), ("Москва", "cp1251"), ("stop—go, €5", "mac-roman")]
)
def test_an_explicit_encoding_overrides_detection(tmp_path, text, encoding):
    (tmp_path / "a.txt").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "a.txt", encoding=encoding) == text


def test_an_explicit_encoding_removes_the_byte_order_mark():
    assert decode_text("question".encode("utf-8-sig"), encoding="utf-8") == "question"


@pytest.mark.parametrize("encoding", ["utf-8", "ascii", "klingon", "base64", ""])
def test_an_invalid_encoding_names_the_option(encoding):
    with pytest.raises(InputError, match="--encoding"):
        decode_text("café!".encode("cp1252"), encoding=encoding)


def test_decode_utf8_accepts_a_byte_order_mark():
    assert decode_utf8('"é"'.encode("utf-8-sig")) == '"é"'


@pytest.mark.parametrize(("encoding", "line_number"), [("cp1252", 2), ("utf-16", 1)])
def test_decode_utf8_names_the_invalid_line(encoding, line_number):
    with pytest.raises(InputError, match=f"line {line_number} is not valid UTF-8"):
        decode_utf8('[\n"é"]'.encode(encoding))


def test_the_size_limit_is_inclusive_and_applies_to_gzipped_files(tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "MAX_DECOMPRESSED_BYTES", 100)
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"x" * 100))
    (tmp_path / "b.GZ").write_bytes(gzip.compress(b"x" * 101))
    (tmp_path / "c.txt").write_bytes(b"x" * 101)
    assert len(read_bytes(tmp_path / "a.gz")) == 100
    assert len(read_bytes(tmp_path / "c.txt")) == 101
    with pytest.raises(InputError, match=r"b\.GZ decompresses to more than the limit of 100 bytes"):
        read_bytes(tmp_path / "b.GZ")


def test_read_limited_stops_before_the_end_of_the_stream(monkeypatch):
    monkeypatch.setattr(streams, "MAX_DECOMPRESSED_BYTES", 100)
    stream = io.BytesIO(bytes(2**24))
    with pytest.raises(InputError, match="member decompresses"):
        read_limited(stream, "member")
    assert stream.tell() < 2**23


def test_streaming_limits_each_line_and_not_the_total(tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "MAX_DECOMPRESSED_BYTES", 200_000)
    line = b"x" * 150_000 + b"\n"
    (tmp_path / "a.gz").write_bytes(gzip.compress(line * 9 + b"x" * 400_000))
    with open_bytes(tmp_path / "a.gz") as stream:
        assert [stream.readline() for _ in range(9)] == [line] * 9
        with pytest.raises(InputError, match=r"a line of .*a\.gz decompresses"):
            stream.readline()
