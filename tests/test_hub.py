"""Downloads from a fake hub on loopback, and uploads through a mock of the hub client."""

import shutil
import socket
import threading
import time
from types import SimpleNamespace
from unittest.mock import create_autospec

import huggingface_hub
import numpy as np
import pytest
import transformers.utils.hub
from fake_hub import FakeHub
from huggingface_hub import constants
from model_factories import QUESTIONS
from reader_inspection import FIXTURES, GRAPH_ONLY_CONCEPTS, compute_scores, find_stored_strings, list_files

from sensegraft import InputError, Reader, train

READER = FIXTURES / "format-3/links"
OTHER_READER = FIXTURES / "format-3/linear"


def set_endpoint(monkeypatch, port):
    """The client libraries read HF_ENDPOINT at import, so set everything that they derive from it."""
    url = f"http://127.0.0.1:{port}"
    monkeypatch.setattr(constants, "ENDPOINT", url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}")
    monkeypatch.setattr(huggingface_hub.hf_api.api, "endpoint", url)
    monkeypatch.setattr(transformers.utils.hub, "_hf_api", None)


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path):
    """A fake hub with an empty client cache. No other host resolves, no token is sent and retries do not sleep."""
    resolve_address = socket.getaddrinfo

    def resolve_loopback_only(host, *arguments, **options):
        if host != "127.0.0.1":
            pytest.fail(f"A request was addressed to {host}.")
        return resolve_address(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve_loopback_only)
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub-cache"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 60)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    huggingface_hub.close_session()
    with FakeHub() as server:
        set_endpoint(monkeypatch, server.server_port)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
    huggingface_hub.close_session()


@pytest.fixture
def refusing_port():
    with socket.socket() as unlistening_socket:
        unlistening_socket.bind(("127.0.0.1", 0))
        yield unlistening_socket.getsockname()[1]


@pytest.fixture
def upload_api(monkeypatch, tmp_path, hub):
    """A mock `HfApi` for a private repository, whose uploads go to tmp_path/uploaded and appear on the fake hub."""
    api_class = create_autospec(huggingface_hub.HfApi)
    api = api_class.return_value
    api.create_repo.side_effect = lambda repo_id, **_: huggingface_hub.RepoUrl(f"{constants.ENDPOINT}/{repo_id}")
    api.model_info.return_value = SimpleNamespace(private=True)
    api.upload_folder.side_effect = lambda repo_id, folder_path, **_: hub.add_repository(
        repo_id, shutil.copytree(folder_path, tmp_path / "uploaded")
    )
    monkeypatch.setattr(huggingface_hub, "HfApi", api_class)
    return api


@pytest.fixture(params=["reader", "checkpoint"])
def model_directory(request, encoders):
    return READER if request.param == "reader" else encoders(nli=True)


def load_scores(name, **options):
    return compute_scores(Reader.from_pretrained(name, precision="fp32", **options))


def test_a_pushed_reader_loads_by_its_hub_id(upload_api):
    reader = Reader.from_pretrained(READER, device="cpu")
    assert reader.push_to_hub("org/name") == f"{constants.ENDPOINT}/org/name"
    upload_api.create_repo.assert_called_once_with("org/name", private=True, exist_ok=True)
    loaded = Reader.from_pretrained("org/name", device="cpu")
    assert loaded.answer(QUESTIONS[0]).to_dict() == reader.answer(QUESTIONS[0]).to_dict()


def test_pushing_a_reader_without_knowledge_uploads_no_fact(upload_api, tmp_path):
    assert find_stored_strings(READER, GRAPH_ONLY_CONCEPTS) == GRAPH_ONLY_CONCEPTS
    reader = Reader.from_pretrained(READER, precision="fp32").without_knowledge()
    reader.push_to_hub("org/name")
    assert find_stored_strings(tmp_path / "uploaded", GRAPH_ONLY_CONCEPTS) == set()
    np.testing.assert_allclose(load_scores("org/name"), compute_scores(reader), atol=1e-5)


def test_pushing_deletes_the_previous_readers_files_and_no_others(upload_api):
    Reader.from_pretrained(READER).push_to_hub("org/name")
    previous_files = {*list_files(OTHER_READER), *list_files(FIXTURES / "format-1/links-exported")}
    deleted_files = huggingface_hub.utils.filter_repo_objects(
        [*previous_files, "notes.txt", "knowledge/facts.tsv"],
        allow_patterns=upload_api.upload_folder.call_args.kwargs["delete_patterns"],
    )
    assert set(deleted_files) == previous_files - {"sensegraft.json"}


def test_a_private_push_refuses_an_existing_public_repository(upload_api):
    upload_api.model_info.return_value = SimpleNamespace(private=False)
    reader = Reader.from_pretrained(READER)
    with pytest.raises(InputError, match=r"org/name is an existing public repository.*private=False"):
        reader.push_to_hub("org/name", private=True)
    assert [call[0] for call in upload_api.method_calls] == ["create_repo", "model_info"]
    reader.push_to_hub("org/name", private=False)
    upload_api.upload_folder.assert_called_once()


def test_a_failed_upload_names_its_cause(upload_api):
    upload_api.upload_folder.side_effect = ConnectionResetError("Connection reset by peer")
    with pytest.raises(InputError, match="Cannot upload to org/name: Connection reset by peer"):
        Reader.from_pretrained(READER).push_to_hub("org/name")


def test_an_uncached_model_is_downloaded(hub, model_directory):
    hub.add_repository("org/name", model_directory)
    np.testing.assert_allclose(load_scores("org/name"), load_scores(model_directory), atol=1e-5)


def test_an_export_runs_from_the_cache(hub):
    directory = FIXTURES / "format-2/gate-exported"
    hub.add_repository("org/name", directory)
    np.testing.assert_allclose(load_scores("org/name"), load_scores(directory), atol=1e-5)


@pytest.mark.parametrize("is_offline_mode", [True, False])
def test_a_cached_model_loads_without_the_hub(hub, model_directory, monkeypatch, refusing_port, is_offline_mode):
    hub.add_repository("org/name", model_directory)
    expected = load_scores("org/name")
    set_endpoint(monkeypatch, refusing_port)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", is_offline_mode)
    np.testing.assert_allclose(load_scores("org/name"), expected, atol=1e-5)


@pytest.mark.parametrize(("name", "options"), [("org/name@v1", {}), ("org/name", {"revision": "v1"})])
def test_a_revision_is_used_in_every_request(hub, model_directory, name, options):
    main_commit = hub.add_repository("org/name", OTHER_READER)
    hub.add_repository("org/name", model_directory, "v1")
    np.testing.assert_allclose(load_scores(name, **options), load_scores(model_directory), atol=1e-5)
    assert [path for path in hub.request_paths if "/main" in path or main_commit in path] == []


def test_training_starts_from_a_revision(hub, model_directory):
    hub.add_repository("org/name", model_directory, "v1")  # there is no main branch
    reader = train(QUESTIONS, dev=QUESTIONS, encoder="org/name@v1", epochs=1)
    assert reader.config.encoder == "org/name@v1"
    assert "/org/name/resolve/v1/sensegraft.json" in hub.request_paths


@pytest.mark.parametrize("name", ["org/name@v1", READER])
def test_revision_is_rejected_for_a_directory_or_beside_another(name):
    with pytest.raises(InputError, match="revision applies to a hub id"):
        Reader.from_pretrained(name, revision="v2")


def test_a_directory_named_like_the_organization_does_not_shadow_a_hub_id(hub, model_directory, tmp_path, monkeypatch):
    hub.add_repository("org/name", model_directory)
    (tmp_path / "org").mkdir()
    monkeypatch.chdir(tmp_path)
    np.testing.assert_allclose(load_scores("org/name"), load_scores(model_directory), atol=1e-5)


@pytest.mark.parametrize("name", ["./missing", "runs/first/reader", "~/missing"])
def test_a_missing_local_path_is_not_sent_to_the_hub(hub, name):
    with pytest.raises(InputError, match=f"There is no directory {name}. Pass"):
        Reader.from_pretrained(name)
    assert hub.request_paths == []


@pytest.mark.parametrize(
    ("name", "cause"), [("org/missing", "HTTP 404.*RepositoryNotFound"), ("org/name@v9", "HTTP 404.*RevisionNotFound")]
)
def test_a_missing_repository_or_revision_is_named(hub, name, cause):
    hub.add_repository("org/name", READER)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        Reader.from_pretrained(name)


@pytest.mark.parametrize(
    ("kind", "filename", "failure"),
    [
        ("reader", "sensegraft.json", "status"),
        ("reader", "graft.safetensors", "status"),
        ("reader", "graft.safetensors", "truncation"),
        ("checkpoint", "config.json", "status"),
        ("checkpoint", "config.json", "truncation"),
        ("checkpoint", "model.safetensors", "truncation"),
        ("checkpoint", "model.safetensors", "status"),
    ],
)
def test_a_failed_download_names_its_cause_and_can_be_repeated(hub, encoders, kind, filename, failure):
    directory = READER if kind == "reader" else encoders(nli=True)
    hub.add_repository("org/name", directory)
    if failure == "status":
        hub.statuses[filename], cause = 500, "500 Internal Server Error"
    else:
        hub.truncated_names, cause = {filename}, "closed connection without sending complete message"
    with pytest.raises(InputError, match=f"org/name.*{cause}"):
        Reader.from_pretrained("org/name")
    hub.statuses, hub.truncated_names = {}, set()
    np.testing.assert_allclose(load_scores("org/name"), load_scores(directory), atol=1e-5)


@pytest.mark.parametrize("status", [403, 404])
def test_a_checkpoint_loads_from_a_mirror_that_sends_no_error_code_for_a_missing_file(hub, encoders, status):
    hub.add_repository("org/name", encoders(nli=True))
    hub.statuses["sensegraft.json"] = status
    np.testing.assert_allclose(load_scores("org/name"), load_scores(encoders(nli=True)), atol=1e-5)


def test_a_refused_connection_is_named(monkeypatch, refusing_port):
    set_endpoint(monkeypatch, refusing_port)
    with pytest.raises(InputError, match=r"org/name.*refused"):
        Reader.from_pretrained("org/name")


def test_offline_mode_is_named_for_an_uncached_model(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match=r"org/name.*offline mode is enabled"):
        Reader.from_pretrained("org/name")
    assert hub.request_paths == []
