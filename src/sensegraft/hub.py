"""Model names, which are local directories or Hugging Face hub ids, and transfers from and to the hub."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sensegraft.errors import InputError, is_out_of_memory
from sensegraft.stored_names import READER_FORMAT, READER_MANIFEST


def split_revision(name: str) -> tuple[str, str | None]:
    """Split "organization/model@revision". The name of an existing directory is never split."""
    if Path(name).is_dir():
        return name, None
    repo_id, _, revision = name.partition("@")
    return repo_id, revision or None


@contextmanager
def translate_hub_errors(prefix: str, remedy: str) -> Iterator[None]:
    """Raise `InputError` for a failed transfer or load.

    The hub client, its HTTP and Xet libraries and the weight parsers have no common exception type.
    """
    try:
        yield
    except Exception as error:
        if isinstance(error, InputError) or is_out_of_memory(error):
            raise
        raise InputError(f"{prefix}: {_describe_cause(error).rstrip('.')}. {remedy}") from None


def locate_reader(name: str) -> Path | None:
    """Return the directory of the reader `name`, downloading it if necessary. None means that it is no reader."""
    path = Path(name)
    if path.is_dir():
        return path if (path / READER_MANIFEST).exists() else None
    repo_id, revision = split_revision(name)
    if path.exists() or path.is_absolute() or name.startswith((".", "~")) or "\\" in name or repo_id.count("/") > 1:
        raise InputError(f"There is no directory {name}. Pass the directory of a reader or an encoder, or a hub id.")
    import huggingface_hub
    from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError, RemoteEntryNotFoundError

    prefix = f"There is no directory {name}, and it cannot be downloaded from the Hugging Face hub"
    with translate_hub_errors(prefix, "Check the name, the revision, your access token and the network."):
        # A reader has no config.json at its root, so a cached one identifies a checkpoint without a request.
        if isinstance(huggingface_hub.try_to_load_from_cache(repo_id, "config.json", revision=revision), str):
            return None
        try:
            huggingface_hub.hf_hub_download(repo_id, READER_MANIFEST, revision=revision)
        except RemoteEntryNotFoundError:
            return None
        except (LocalEntryNotFoundError, HfHubHTTPError):
            # A mirror may report a missing file as it does any other failure.
            with suppress(LocalEntryNotFoundError, HfHubHTTPError):
                huggingface_hub.hf_hub_download(repo_id, "config.json", revision=revision)
                return None
            raise
        patterns = [READER_MANIFEST, *READER_FORMAT.file_patterns]
        return Path(huggingface_hub.snapshot_download(repo_id, revision=revision, allow_patterns=patterns))


def upload_reader(directory: Path, repo_id: str, *, private: bool, token: str | None) -> str:
    """Upload a saved reader, in place of any that the repository holds, and return the repository's URL."""
    from huggingface_hub import HfApi

    api = HfApi(token=token)
    with translate_hub_errors(f"Cannot upload to {repo_id}", "Check the name, your access token and the network."):
        url = api.create_repo(repo_id, private=private, exist_ok=True)
        # create_repo ignores `private` for a repository that exists.
        if private and not api.model_info(url.repo_id).private:
            raise InputError(
                f"{repo_id} is an existing public repository, and the reader contains its facts, so nothing was "
                "uploaded. Choose another repo_id, make the repository private, or pass private=False."
            )
        patterns = list(READER_FORMAT.file_patterns)
        api.upload_folder(repo_id=url.repo_id, folder_path=directory, delete_patterns=patterns)
    return str(url)


def _describe_cause(error: BaseException) -> str:
    """The hub client and Transformers wrap a failed request in generic errors that do not mention it."""
    from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError

    cause: BaseException | None = error
    while cause is not None:
        if isinstance(cause, HfHubHTTPError):
            response = cause.response
            # The hub also answers 401 for a missing repository, which only the subclass tells apart.
            error_type = "" if type(cause) is HfHubHTTPError else f" ({type(cause).__name__})"
            status = f"HTTP {response.status_code} {response.reason_phrase}{error_type}"
            return " ".join(f"{status} for {response.url.path}. {cause.server_message or ''}".split())
        if isinstance(cause, LocalEntryNotFoundError) or str(cause).startswith("Can't load the "):
            cause = cause.__cause__ or cause.__context__
            error = cause or error
        else:
            cause = cause.__cause__
    return next(iter(str(error).strip().splitlines()), type(error).__name__)
