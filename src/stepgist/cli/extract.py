"""`stepgist extract`"""

from typing import Annotated

import typer

from stepgist.cli.messages import say
from stepgist.cli.options import Device, Manifests, SpeechModel
from stepgist.settings import DEFAULT_SPEECH_MODEL


def extract(
    manifests: Manifests,
    encoder: Annotated[
        str | None,
        typer.Option(metavar="NAME|DIR", help="A CLIP or SigLIP model, if not the ready model's."),
    ] = None,
    frame_count: Annotated[
        int | None, typer.Option(metavar="N", help="Frames a video, if not 50.")
    ] = None,
    speech_model: SpeechModel = DEFAULT_SPEECH_MODEL,
    device: Device = "auto",
) -> None:
    """Cache transcripts and frame features ahead of training."""
    from stepgist.datasets import extraction

    done = extraction.extract(
        manifests,
        encoder=encoder,
        frame_count=frame_count,
        speech_model=speech_model,
        device=device,
    )
    for failure in done.failures:
        say(f"error: {failure}")
    print(f"{done.records} records: {done.with_words} with words, {done.with_frames} with frames")
    raise typer.Exit(int(bool(done.failures)))
