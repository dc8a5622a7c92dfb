"""`stepgist summarize`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from stepgist.cli.messages import say
from stepgist.cli.options import Device, ModelName, SpeechModel
from stepgist.output.files import save_result
from stepgist.output.formats import FORMATS, printable
from stepgist.settings import DEFAULT_SPEECH_MODEL


def summarize(
    inputs: Annotated[
        list[Path],
        typer.Argument(
            metavar="INPUT...",
            readable=False,
            help="Video, audio, subtitle or text files, folders or manifests.",
        ),
    ],
    transcript: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Subtitles or text to use as the video's words."),
    ] = None,
    model: ModelName = "ready",
    form: Annotated[
        Literal["text", "json", "markdown"],
        typer.Option("--format", help="json is one line an input."),
    ] = "text",
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="DIR", help="Also write JSON and Markdown files here."
        ),
    ] = None,
    language: Annotated[
        str | None, typer.Option(metavar="CODE", help="The spoken language, if not to be detected.")
    ] = None,
    speech_model: SpeechModel = DEFAULT_SPEECH_MODEL,
    device: Device = "auto",
    no_cache: Annotated[
        bool, typer.Option("--no-cache", help="Neither read nor keep transcripts and features.")
    ] = False,
) -> None:
    """Write a title, a summary and steps for each input."""
    from stepgist.summarizing.summarizer import Summarizer

    summarizer = Summarizer(model, speech_model=speech_model, device=device, cache=not no_cache)
    if output:
        output.mkdir(parents=True, exist_ok=True)
    failed = printed = False
    for result in summarizer.summarize_all(inputs, transcript=transcript, language=language):
        for warning in result.warnings:
            say(f"warning: {result.id}: {warning.message}")
        if result.error:
            say(f"error: {result.error.message}")
            failed = True
        elif output:
            save_result(result, output)
        if form != "json":
            if result.error:
                continue
            print(end="\n" * printed)
            if form == "text" and (len(inputs) > 1 or result.id != inputs[0].name):
                print(f"==> {printable(result.id)} <==")
        print(FORMATS[form](result), flush=True)
        printed = True
    raise typer.Exit(int(failed))
