import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from builders import SPEECH, lesson, write_manifest


class Files(SimpleHTTPRequestHandler):
    def log_request(self, *_):
        self.server.requests.append(self.path)

    def log_error(self, *_):
        pass


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (folder := tmp_path / "site").mkdir()
    lesson(folder, "blue")
    (folder / "blue.vtt").write_text(f"WEBVTT\n\n00:00.000 --> 00:02.000\n{SPEECH}\n")
    track = '<track kind="subtitles" srclang="en" src="blue.vtt">'
    (folder / "page.html").write_text(
        f'<title>A/lesson</title><video src="blue.mp4">{track}</video>'
    )
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory=folder)) as server:
        server.requests, server.address = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_page_is_fetched_once_with_its_subtitles(command, painter, site, tmp_path):
    address = f"{site.address}/page.html"
    arguments = ["--model", painter, "--format=json", "-o", tmp_path / "out"]
    typed = address.replace("//", "//me:secret@")
    run = command("summarize", typed, *arguments)
    result = json.loads(run.out)
    assert (result["source"], result["summary"]) == (address, "Paint it blue.")
    assert '"downloads/' in (page := (tmp_path / "out/index.html").read_text())
    assert "secret" not in run.out + run.err + page
    site.requests.clear()
    assert command("summarize", typed, *arguments).out == run.out
    assert site.requests == []


def test_a_dead_address_fails_alone(command, painter, site):
    addresses = [f"{site.address}/{name}.mp4" for name in ("gone", "blue")]
    run = command("summarize", *addresses, "--model", painter, "--format=json")
    gone, found = map(json.loads, run.out.splitlines())
    assert (run.status, gone["error"]["code"], found["error"]) == (1, "not-fetched", None)
    assert "404" in gone["error"]["message"]


def test_an_address_in_a_manifest_is_never_fetched(command, painter, site, tmp_path):
    manifest = write_manifest(
        tmp_path / "a.jsonl", [{"id": 1, "video": f"{site.address}/blue.mp4"}]
    )
    assert command("summarize", manifest, "--model", painter).status == 1
    assert site.requests == []
