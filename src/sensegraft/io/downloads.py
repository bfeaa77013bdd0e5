"""Cached, checksummed downloads that retry and resume."""

import hashlib
import logging
import time
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

from sensegraft.errors import InputError
from sensegraft.io.atomic_write import lock_output
from sensegraft.io.paths import get_cache_directory
from sensegraft.io.write_errors import translate_write_errors

logger = logging.getLogger(__name__)

RETRY_DELAYS_SECONDS = (1.0, 2.0, 4.0, 8.0)
TIMEOUT_SECONDS = 30.0
_CHUNK_BYTES = 2**16
_RETRYABLE_STATUS_CODES = (408, 429, 500, 502, 503, 504)


class _TransferError(Exception):
    def __init__(self, reason: str, *, is_retryable: bool) -> None:
        super().__init__(reason)
        self.is_retryable = is_retryable


@dataclass(frozen=True)
class Download:
    url: str
    sha256: str

    def fetch(self, *, remedy: str) -> Path:
        """Return the path of the cached file, which exists only once its checksum has matched.

        Args:
            remedy: A sentence appended to the error message, which says how to proceed without the download.
        """
        path = get_cache_directory() / "downloads" / f"{self.sha256[:12]}-{self.url.rsplit('/', 1)[-1]}"
        if path.exists():
            return path
        with lock_output(path, wait=True), translate_write_errors(path):
            if not path.exists():  # another process may have downloaded it while this one waited
                logger.info("Downloading %s", self.url)
                try:
                    self._download_and_verify(path)
                except _TransferError as error:
                    raise InputError(f"Could not download {self.url} ({error}). {remedy}") from None
        return path

    def _download_and_verify(self, path: Path) -> None:
        partial_path = path.with_name(f"{path.name}.part")
        # A mismatch after a resumed transfer may come from an earlier run's bytes, so that case restarts once.
        for _ in range(2 if partial_path.exists() else 1):
            _transfer_with_retries(self.url, partial_path)
            with partial_path.open("rb") as stream:
                checksum = hashlib.file_digest(stream, "sha256").hexdigest()
            if checksum == self.sha256:
                partial_path.replace(path)
                return
            partial_path.unlink()
        raise _TransferError("the file did not match its published checksum", is_retryable=False)


def _transfer_with_retries(url: str, partial_path: Path) -> None:
    """Retry after each of RETRY_DELAYS_SECONDS. An attempt that extends the file resets the sequence."""
    failure_count, max_byte_count = 0, _get_file_size(partial_path)
    while True:
        try:
            return _transfer_remaining_bytes(url, partial_path)
        except _TransferError as error:
            if (byte_count := _get_file_size(partial_path)) > max_byte_count:
                failure_count, max_byte_count = 0, byte_count
            if not error.is_retryable or failure_count == len(RETRY_DELAYS_SECONDS):
                raise
            logger.info("The download failed (%s). Retrying in %g s.", error, RETRY_DELAYS_SECONDS[failure_count])
            time.sleep(RETRY_DELAYS_SECONDS[failure_count])
            failure_count += 1


def _transfer_remaining_bytes(url: str, partial_path: Path) -> None:
    import requests
    from tqdm import tqdm

    offset = _get_file_size(partial_path)
    # Range offsets count encoded bytes, so the response must have no content encoding.
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={offset}-"} if offset else {})
    try:
        with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS) as response:
            if offset and response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                return  # no bytes remain
            if not response.ok:
                raise _TransferError(
                    f"HTTP {response.status_code} {response.reason}".strip(),
                    is_retryable=response.status_code in _RETRYABLE_STATUS_CODES,
                )
            if response.status_code != HTTPStatus.PARTIAL_CONTENT:
                offset = 0  # the server sends the whole file
            content_length = response.headers.get("Content-Length", "")
            total = offset + int(content_length) if content_length.isdecimal() else None
            with (
                partial_path.open("ab" if offset else "wb") as stream,
                tqdm(total=total, initial=offset, unit="B", unit_scale=True, leave=False, disable=None) as progress,
            ):
                for chunk in response.iter_content(_CHUNK_BYTES):
                    progress.update(stream.write(chunk))
    except requests.RequestException as error:
        raise _TransferError(_describe_request_error(error), is_retryable=True) from None


def _describe_request_error(error: BaseException) -> str:
    """Return the message of the innermost exception, such as "Connection refused"."""
    while (cause := error.__cause__ or error.__context__) is not None:
        error = cause
    return getattr(error, "strerror", None) or str(error) or type(error).__name__


def _get_file_size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
