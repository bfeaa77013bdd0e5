"""A loopback HTTP server with the download API of the Hugging Face hub."""

import hashlib
import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

from reader_inspection import list_files

API_PATH = re.compile(
    r"/api/models/(?P<repo_id>[^/]+/[^/]+)(/(?P<kind>revision|tree)/(?P<revision>[^/]+)/?(?P<name>.*))?"
)
FILE_PATH = re.compile(r"/(?P<repo_id>[^/]+/[^/]+)/(?P<kind>resolve)/(?P<revision>[^/]+)/(?P<name>.+)")


class FakeHub(ThreadingHTTPServer):
    """Serves local directories as repositories.

    Attributes:
        request_paths: The path of every request so far.
        statuses: By file name, the error status with which requests for that file fail.
        truncated_names: The files whose responses end before their Content-Length.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _RequestHandler)
        self.request_paths, self.statuses, self.truncated_names = [], {}, set()
        self.revisions = {}

    def add_repository(self, repo_id, directory, revision="main"):
        commit = hashlib.sha1(f"{repo_id}@{revision}".encode()).hexdigest()
        self.revisions.setdefault(repo_id, {}).update(dict.fromkeys((revision, commit), (commit, Path(directory))))
        return commit


class _RequestHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = urlsplit(self.path).path
        self.server.request_paths.append(path)
        match = API_PATH.fullmatch(path) or FILE_PATH.fullmatch(path)
        if match is None or match["repo_id"] not in self.server.revisions:
            return self._respond(404, {"X-Error-Code": "RepoNotFound"})
        revisions, revision = self.server.revisions[match["repo_id"]], unquote(match["revision"] or "main")
        if revision not in revisions:
            return self._respond(404, {"X-Error-Code": "RevisionNotFound"})
        (commit, directory), name = revisions[revision], unquote(match["name"] or "")
        if name in self.server.statuses:
            return self._respond(self.server.statuses[name], {})
        if not (directory / name).exists():
            return self._respond(404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit})
        if match["kind"] == "resolve":
            content = (directory / name).read_bytes()
            headers = {"X-Repo-Commit": commit, "ETag": hashlib.sha1(content).hexdigest()}
            return self._respond(200, headers, content, is_truncated=name in self.server.truncated_names)
        files = [
            {"type": "file", "path": file, "size": (directory / file).stat().st_size, "oid": commit}
            for file in list_files(directory)
        ]
        siblings = [{"rfilename": file["path"]} for file in files]
        content = files if match["kind"] == "tree" else {"id": match["repo_id"], "sha": commit, "siblings": siblings}
        return self._respond(200, {"Content-Type": "application/json"}, json.dumps(content).encode())

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass

    def _respond(self, status, headers, content=b"", *, is_truncated=False):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content[: len(content) // 2] if is_truncated else content)
