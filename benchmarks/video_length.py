"""Time and memory of `stepgist summarize` as a video grows tenfold.

    python benchmarks/video_length.py VIDEO SECONDS [SUMMARIZE OPTIONS...]

VIDEO is cut or looped to SECONDS and to ten times that, without its subtitles. Each runs once, as a
whole process without the cache. Memory is the peak of the command and its worker together. It needs
the ffmpeg command.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import measure


def main():
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    source, seconds, options = Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3:]
    lines = []
    with tempfile.TemporaryDirectory() as scratch:
        for length in (seconds, 10 * seconds):
            video, output = Path(scratch, f"{length}.mkv"), Path(scratch, "out")
            cut = [
                "-stream_loop",
                "-1",
                "-i",
                source,
                "-t",
                str(length),
                "-sn",
                "-c",
                "copy",
                video,
            ]
            subprocess.run(["ffmpeg", "-nostdin", "-loglevel", "error", *cut], check=True)
            summarize = [sys.executable, "-m", "stepgist", "summarize", video, "--no-cache"]
            took, gigabytes, _ = measure([*summarize, "-o", output, *options])
            result = json.loads((output / f"{video.name}.json").read_text())
            counts = f"{len(result['chapters'])} chapters, {len(result['steps'])} steps"
            lines.append(f"{length} s of video: {took:.0f} s, {gigabytes:.2f} GB, {counts}")
    print(*lines, sep="\n")


if __name__ == "__main__":
    main()
