"""Seconds for the same work through each interface: the command, Python, the server, Ray and MCP.

    python benchmarks/interfaces.py VIDEO...

Each video is summarized once through each, with a cache that holds only the prepared models.
All but Python write an output folder. The times include each interface's start.
"""

import asyncio
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import httpx2
from mcp import Client, StdioServerParameters

from stepgist.runtime.storage import cache_folder

PREPARED = cache_folder() / "graphs"
STEPGIST = [sys.executable, "-m", "stepgist"]
PROGRAM = "import sys, stepgist; stepgist.summarize(sys.argv[1])"


@contextmanager
def timed(name):
    began = time.monotonic()
    yield
    print(f"  {name}: {time.monotonic() - began:.2f} s", flush=True)


def run(*command):
    subprocess.run(command, check=True, capture_output=True)


def command(video, folder):
    run(*STEPGIST, "summarize", video, "-o", folder)


def python(video, _folder):
    run(sys.executable, "-c", PROGRAM, video)


def ray(video, folder):
    run(*STEPGIST, "summarize", video, "-o", folder, "--ray", "local")


def server(video, folder):
    call = [*STEPGIST, "serve", folder, "--no-browser"]
    with subprocess.Popen(call, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = urlsplit(process.stdout.readline().strip())
            headers = {"Authorization": f"Bearer {address.query.removeprefix('token=')}"}
            client = httpx2.Client(headers=headers, trust_env=False, timeout=60)
            additions = f"http://{address.netloc}/api/additions"
            client.post(additions, json={"source": str(video)}).raise_for_status()
            while client.get(additions).json()[0]["state"] != "finished":
                time.sleep(0.2)
        finally:
            process.terminate()


async def assistant(video, folder):
    calls = {
        "list_videos": {},
        "search": {"query": "what comes first"},
        "read_notes": {"id": video.name},
        "read_transcript": {"id": video.name},
    }
    began, arguments = time.monotonic(), [*STEPGIST[1:], "mcp", str(folder)]
    started = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    async with Client(started) as client:
        print(f"  MCP starts: {time.monotonic() - began:.2f} s")
        for name, given in calls.items():
            with timed(f"MCP, {name}"):
                assert not (await client.call_tool(name, given)).is_error


def measure_all(video, scratch):
    for interface in (command, python, server, ray):
        folder, cache = scratch / interface.__name__, scratch / f"{interface.__name__}-cache"
        cache.mkdir()
        (cache / "graphs").symlink_to(PREPARED)
        os.environ["STEPGIST_CACHE"] = str(cache)
        with timed(interface.__name__):
            interface(video, folder)
        assert interface is python or (folder / f"{video.name}.json").exists()
    folder = scratch / "command"
    with timed("search"):
        run(*STEPGIST, "search", folder, "what comes first")
    with timed("export to Word"):
        run(*STEPGIST, "export", folder, "--to", "docx", "-o", scratch / "guides")
    asyncio.run(assistant(video, folder))


def main():
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    for video in map(Path, sys.argv[1:]):
        print(video.name)
        with tempfile.TemporaryDirectory() as scratch:
            measure_all(video.resolve(), Path(scratch))


if __name__ == "__main__":
    main()
