"""Times `stepgist summarize` beside a plain pipeline, a peer and speech recognition alone.

    python benchmarks/speed.py VIDEOS [CASE...] [--runs N] [--only NAMES] [--speech-model NAME]

VIDEOS is the folder of real videos. The cases are `speech` and `subtitles`, on a 5-minute video
that is built from them once, `folder`, for those with speech, and `repeat`, for --help and a result
that is cached.
Contenders take turns as whole processes, with models on disk and no results in the cache.
It needs ffmpeg and opencv-python-headless.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from measuring import measure

import stepgist
from stepgist.media.container import probe
from stepgist.media.folders import media_files
from stepgist.output.exports import as_subtitles
from stepgist.runtime.hub import locate
from stepgist.settings import DEFAULT_SPEECH_MODEL
from stepgist.transcripts.speech.recognizer import converted
from stepgist.transcripts.speech.voice import has_voice

STEPGIST = [sys.executable, "-m", "stepgist"]
# Live action, animation and narrated slides, with the seconds taken from each.
LESSONS = {
    "firstaid_burns.mp4": 60,
    "cpr_hands_only.mp4": 60,
    "firstaid_bleeding.mp4": 60,
    "polar_adaptations.webm": 120,
}


def five_minutes(videos, target):
    inputs = [word for name, s in LESSONS.items() for word in ("-t", str(s), "-i", videos / name)]
    numbers = range(len(LESSONS))
    scaled = "".join(f"[{n}:v]scale=1280:720,setsar=1,fps=30[v{n}];" for n in numbers)
    joined = "".join(f"[v{n}][{n}:a]" for n in numbers) + f"concat=n={len(LESSONS)}:v=1:a=1"
    command = ["ffmpeg", "-nostdin", "-loglevel", "error", *inputs, "-filter_complex"]
    if not target.exists():
        target.parent.mkdir(exist_ok=True)
        subprocess.run([*command, scaled + joined, "-preset", "veryfast", target], check=True)
    return target


def with_subtitles(video, speech_model):
    copy = video.with_stem("subtitled")
    if not copy.with_suffix(".srt").exists():
        shutil.copy(video, copy)
        heard = stepgist.summarize(video, speech_model=speech_model)
        copy.with_suffix(".srt").write_text(as_subtitles(heard), encoding="utf-8")
    return copy


def with_speech(videos):
    return [m.path for m in map(probe, media_files(videos)) if m.audio is not None and has_voice(m)]


def commands_for(case, videos, speech_model):
    video = five_minutes(videos, Path(tempfile.gettempdir(), "stepgist-speed/five-minutes.mp4"))
    summarize = [*STEPGIST, "summarize", "--speech-model", speech_model]
    if case == "repeat":
        subprocess.run([*summarize, video], check=True, capture_output=True)
        return {"help": [*STEPGIST, "--help"], "cached": [*summarize, video]}
    if case == "subtitles":
        video = with_subtitles(video, speech_model)
    files = with_speech(videos) if case == "folder" else [video]
    others = {"plain": speech_model}
    if case != "subtitles":
        others |= dict.fromkeys(("peer", "floor"), converted(locate(speech_model)))
    script = [sys.executable, Path(__file__).with_name("contenders.py")]
    ours = {"stepgist": [*summarize, "--no-cache", *files]}
    return ours | {name: [*script, name, model, *files] for name, model in others.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("videos", type=Path)
    parser.add_argument("cases", nargs="*", default=["speech", "subtitles", "repeat", "folder"])
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", type=lambda names: names.split(","))
    parser.add_argument("--speech-model", default=DEFAULT_SPEECH_MODEL)
    options = parser.parse_args()
    measure([*STEPGIST, "download", "--speech-model", options.speech_model])
    for case in options.cases:
        commands = commands_for(case, options.videos, options.speech_model)
        runs = {name: [] for name in commands if name in (options.only or commands)}
        for name in list(runs) * options.runs:
            runs[name].append(measure(commands[name], stderr=subprocess.DEVNULL))
        for name, own in runs.items():
            stages = [json.loads(r.output) for r in own if name in ("plain", "peer", "floor")]
            seconds = [r.seconds for r in own]
            middle = {stage: median(s[stage] for s in stages) for stage in (stages or [()])[0]}
            print(
                f"{case}, {name}: {median(seconds):.1f} s ({min(seconds):.1f} to "
                f"{max(seconds):.1f}), {max(r.gigabytes for r in own):.2f} GB {middle or ''}",
                flush=True,
            )


if __name__ == "__main__":
    main()
