import gzip
import hashlib
import io
import json
import random
import sys
import tarfile
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from wordlore import InvalidValueError, WordloreError, resources
from wordlore.resources import Download, Resource, catalogue, fetch, locate, terms

BODY = random.Random(0).randbytes(600_000)


def compute_sha256(content):
    return hashlib.sha256(content).hexdigest()


def build_archive(name, members):
    buffer = io.BytesIO()
    if name.endswith(".zip"):
        with zipfile.ZipFile(buffer, "w") as zip_file:
            for path, content in members.items():
                zip_file.writestr(path, content)
    else:
        with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=1) as tar_file:
            for path, content in members.items():
                entry = tarfile.TarInfo(path)
                entry.size = len(content)
                tar_file.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requested_paths.append(self.path)
        if (content := self.server.files.get(self.path[1:])) is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(content) + self.server.missing_bytes))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A loopback server, and a catalog that contains only what the test publishes on it."""
    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.files, server.requested_paths, server.missing_bytes = {}, [], 0
    entries = {}

    def publish(file, content, **fields):
        server.files[file] = content
        download = Download(file, f"http://127.0.0.1:{server.server_port}/{file}", **fields)
        entries["toy"] = Resource("toy", "lexicon", "a toy", "the tests", "free", (download,))
        return download

    server.publish, server.entries = publish, entries
    monkeypatch.setattr(resources.catalog, "catalogue", lambda: entries)
    monkeypatch.setenv("WORDLORE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("WORDLORE_DATA", str(tmp_path / "own"))
    monkeypatch.setenv("WORDLORE_OFFLINE", "0")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def list_files(directory):
    return sorted(path.relative_to(directory).as_posix() for path in directory.rglob("*") if path.is_file())


def test_download_is_renamed_only_when_complete(server, tmp_path):
    server.publish("a.txt", BODY, sha256=compute_sha256(BODY), size=len(BODY))
    target, progress_states = tmp_path / "cache/toy/a.txt", []
    assert (
        locate(
            "toy",
            "a.txt",
            progress=lambda update: progress_states.append((update.done == update.total, target.exists())),
        )
        == target
    )
    assert len(progress_states) > 2 and progress_states == [(False, False)] * (len(progress_states) - 1) + [
        (True, True)
    ]


def test_file_is_downloaded_once(server):
    server.publish("a.txt", BODY, sha256=compute_sha256(BODY), size=len(BODY))
    locate("toy", "a.txt")
    assert locate("toy", "a.txt").read_bytes() == BODY
    assert server.requested_paths == ["/a.txt"]


def test_data_directory_overrides_cache_without_checksum(server, tmp_path):
    server.publish("a.txt", BODY, sha256=compute_sha256(BODY))
    fetch("toy")
    (tmp_path / "own/toy").mkdir(parents=True)
    (tmp_path / "own/toy/a.txt").write_text("mine")
    assert locate("toy", "a.txt").read_text() == "mine"


@pytest.mark.parametrize("name", ["a.zip", "a.tar.gz"])
@pytest.mark.parametrize("is_manual", [False, True])
def test_extracts_members_by_base_name(server, tmp_path, name, is_manual):
    buffer = build_archive(
        name, {"__MACOSX/d/._b.txt": b"junk", "d/old/b.txt": b"old", "d/b.txt": b"b", "../c.txt": b"c"}
    )
    server.publish(name, buffer, members={"b.txt": compute_sha256(b"b"), "c.txt": ""})
    if is_manual:
        (tmp_path / "own/toy").mkdir(parents=True)
        (tmp_path / "own/toy" / name).write_bytes(buffer)
    assert [path.read_bytes() for path in fetch("toy")] == [b"b", b"c"]
    archive_path = f"{'own' if is_manual else 'cache'}/toy/{name}"
    assert list_files(tmp_path) == sorted([archive_path, "cache/toy/b.txt", "cache/toy/c.txt"])
    assert len(server.requested_paths) == (not is_manual)


ZIP = build_archive("a.zip", {"b.txt": BODY})
INVALID_DOWNLOADS = {
    "other bytes": ("a.txt", b"other", {"sha256": compute_sha256(BODY)}, "checksum"),
    "not found": ("a.txt", None, {}, "404"),
    "login page": ("a.txt", b"\n<!DOCTYPE html><p>Log in", {}, "web page"),
    "empty": ("a.txt", b"", {}, "nothing"),
    "short zip": ("a.zip", ZIP[:-99], {}, "corrupt"),
    "changed zip": ("a.zip", ZIP[:999] + bytes(9) + ZIP[1008:], {}, "corrupt"),
    "short gzip": ("a.gz", gzip.compress(BODY, 1)[:-99], {}, "corrupt"),
    "not gzip": ("a.gz", b"Moved", {}, "corrupt"),
    "short tar": (
        "a.tar.gz",
        build_archive("a.tar.gz", {"b.txt": BODY})[:-9999],
        {"members": {"b.txt": ""}},
        "corrupt",
    ),
    "no member": ("a.zip", ZIP, {"members": {"c.txt": ""}}, "doesn't contain c.txt"),
    "other member": ("a.zip", ZIP, {"members": {"b.txt": compute_sha256(b"")}}, "checksum of b.txt"),
}


@pytest.mark.parametrize("fault", INVALID_DOWNLOADS)
def test_invalid_download_leaves_no_file(server, tmp_path, fault):
    name, content, fields, cause = INVALID_DOWNLOADS[fault]
    server.publish(name, content, **fields)
    with pytest.raises(WordloreError, match=cause):
        fetch("toy")
    assert list_files(tmp_path) == []


def publish_mirrors(server, names):
    """Publish a download whose URL returns 404, with the mirrors `names`."""
    download = server.publish("a.txt", None, sha256=compute_sha256(BODY))
    server.files |= {"changed.txt": b"other", "copy.txt": BODY}
    mirrors = [download.url.replace("a.txt", name) for name in names]
    server.entries["toy"] = replace(server.entries["toy"], downloads=(replace(download, mirrors=mirrors),))


def test_rejects_mirror_with_wrong_checksum(server):
    publish_mirrors(server, ["changed.txt"])
    with pytest.raises(WordloreError, match=r"a\.txt: .*404.*changed\.txt: its checksum"):
        fetch("toy")


def test_falls_back_to_valid_mirror(server):
    publish_mirrors(server, ["changed.txt", "copy.txt"])
    assert locate("toy", "a.txt").read_bytes() == BODY


def test_mirrored_downloads_have_checksums():
    mirrored = [download for entry in catalogue().values() for download in entry.downloads if download.mirrors]
    assert len(mirrored) >= 3
    assert all(download.sha256 or (download.members and all(download.members.values())) for download in mirrored)


def test_interrupted_download_can_be_retried(server, tmp_path):
    server.publish("a.txt", BODY)
    server.missing_bytes = 1
    with pytest.raises(WordloreError, match="interrupted"):
        fetch("toy")
    assert list_files(tmp_path) == []
    server.missing_bytes = 0
    assert fetch("toy")[0].read_bytes() == BODY


@pytest.mark.parametrize("reason", ["forbidden", "unreachable", "no address"])
def test_failed_download_error_names_url_and_path(server, tmp_path, monkeypatch, cli, reason):
    download = server.publish("a.zip", ZIP, members={"b.txt": ""})
    if reason == "forbidden":
        monkeypatch.setenv("WORDLORE_OFFLINE", "1")
    elif reason == "unreachable":
        server.shutdown()
        server.server_close()
    else:
        manual_download = replace(download, url=None, page=download.url)
        server.entries["toy"] = replace(server.entries["toy"], downloads=(manual_download,))
    outcome = cli("data", "fetch", "toy")
    assert (outcome.code, server.requested_paths) == (1, [])
    assert download.url in outcome.err and str(tmp_path / "cache/toy/a.zip") in outcome.err


def test_restricted_download_requires_accept_terms(server):
    server.publish("a.txt", BODY, restricted="research only")
    with pytest.raises(WordloreError, match="research only") as caught:
        locate("toy", "a.txt")
    assert (caught.value.parameter, server.requested_paths) == ("accept_terms", [])


def test_command_suggested_for_restricted_download_succeeds(server, cli):
    server.publish("a.txt", BODY, restricted="research only")
    outcome = cli("data", "fetch", "toy")
    assert (outcome.code, server.requested_paths) == (1, [])
    assert "wordlore data fetch toy/a.txt --accept-terms" in outcome.err
    assert cli("data", "fetch", "toy/a.txt", "--accept-terms").out == f"{locate('toy', 'a.txt')}\n"


@pytest.mark.parametrize(("answer", "expected_paths"), [("y", ["/a.txt"]), ("n", []), ("", [])])
def test_terminal_prompts_for_acceptance(server, cli, monkeypatch, answer, expected_paths):
    server.publish("a.txt", BODY, restricted="research only")
    monkeypatch.setattr(sys, "stdin", type("Terminal", (io.StringIO,), {"isatty": lambda _: True})(f"{answer}\n"))
    assert "research only" in cli("data", "fetch", "toy").err
    assert server.requested_paths == expected_paths


def test_validates_names_before_downloading(server, cli):
    server.publish("a.txt", BODY)
    assert "Did you mean 'toy'?" in cli("data", "fetch", "toy", "Toi").err
    assert "Its files are: a.txt" in cli("data", "fetch", "toy/b.txt").err
    assert server.requested_paths == []


@pytest.mark.parametrize(("name", "parameter"), [("Toi", "name"), ("toy/b.txt", "file")])
def test_fetch_rejects_unknown_name(server, name, parameter):
    server.publish("a.txt", BODY)
    with pytest.raises(InvalidValueError) as caught:
        fetch(name)
    assert caught.value.parameter == parameter


def test_availability_reflects_fetched_files(server):
    downloads = (server.publish("a.txt", BODY), server.publish("b.txt", BODY))
    server.entries["toy"] = replace(server.entries["toy"], downloads=downloads)
    states = [resources.get_availability("toy")]
    for name in ("toy/a.txt", "toy"):
        fetch(name)
        states.append(resources.get_availability("toy"))
    assert states == ["no", "partly", "yes"]


def test_list_shows_every_resource(cli):
    entries = json.loads(cli("data", "list", "--json").out)
    assert [line.split()[0] for line in cli("data", "list").out.splitlines()[1:]] == [
        entry["name"] for entry in entries
    ]
    assert all(
        entry["terms"]
        and entry["made_by"]
        and all(download["url"] or download["page"] for download in entry["downloads"])
        for entry in entries
    )


def test_list_shows_checksum_of_named_resource(cli):
    assert catalogue()["simlex999"].downloads[0].sha256 in cli("data", "list", "simlex999").out


def test_license_can_differ_between_files():
    assert terms("faruqui-lexicons", "antonyms.txt")["terms"] == "MIT"
    assert "no redistribution" in terms("faruqui-lexicons", "emotions.txt")["terms"]


def test_noncommercial_files_are_restricted():
    restricted = {
        download.file for entry in catalogue().values() for download in entry.downloads if download.restricted
    }
    assert {"color.txt", "emotions.txt", "ptb.txt", "treebank.zip", "NRC-Emotion-Lexicon.zip"} < restricted


@pytest.mark.parametrize("name", ["simlex999", "wordsim353", "np-bracketing", "msr-analogies", "roget1911"])
def test_published_files_verify_and_extract(server, data_directory, name):
    entry = catalogue()[name]
    (real,) = entry.downloads
    local = server.publish(real.file, (data_directory / name / real.file).read_bytes())
    server.entries[name] = replace(entry, downloads=(replace(real, url=local.url, mirrors=()),))
    assert [path.read_bytes() for path in fetch(name)] == [
        (data_directory / name / file).read_bytes() for file in entry.files
    ]
