"""`stepgist evaluate`"""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from stepgist.cli.messages import say
from stepgist.cli.options import Assignments, Device, Manifests, ModelName, SpeechModel
from stepgist.settings import DEFAULT_SPEECH_MODEL, parse_changes
from stepgist.storage import write_text


def evaluate(
    manifests: Manifests,
    model: ModelName = "ready",
    split: Annotated[
        Literal["train", "validation", "test"], typer.Option(help="The records to score.")
    ] = "test",
    frames: Annotated[
        Literal["true", "swapped", "none"],
        typer.Option(
            help="swapped gives each record another's frames, to show if the model looks."
        ),
    ] = "true",
    form: Annotated[
        Literal["text", "json"], typer.Option("--format", help="How to print.")
    ] = "text",
    predictions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the summaries here, as JSON Lines.")
    ] = None,
    assignments: Assignments = None,
    speech_model: SpeechModel = DEFAULT_SPEECH_MODEL,
    device: Device = "auto",
) -> None:
    """Score a model's summaries with ROUGE."""
    settings = parse_changes(assignments or [])
    if predictions and predictions.resolve() in [manifest.resolve() for manifest in manifests]:
        raise typer.BadParameter("it would overwrite a manifest.", param_hint="--predictions")

    from stepgist.evaluation import run

    result = run.evaluate(
        manifests,
        model,
        split=split,
        frames=frames,
        settings=settings,
        speech_model=speech_model,
        device=device,
    )
    if result.cut:
        say(f"{result.cut} of {result.records} transcripts were read only up to the model's window")
    if form == "json":
        print(json.dumps(result.scores | result.model_dump(exclude={"scores", "predictions"})))
    else:
        print(f"{result.records} {split} records, frames: {frames}")
        for name, score in result.scores.items():
            print(f"{name}  {score:.2f}")
    if predictions:
        rows = [{"id": name, "summary": summary} for name, summary in result.predictions.items()]
        write_text(predictions, "".join(json.dumps(row) + "\n" for row in rows))
