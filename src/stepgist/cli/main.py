"""The entry point: sets up messages, and turns expected failures into one line."""

import logging
import os
import sys
import warnings
from importlib.metadata import version
from typing import Annotated

import typer

from stepgist.cli import presets, train
from stepgist.errors import StepgistError, UsageError
from stepgist.progress import console

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (train.train, presets.presets):
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"stepgist {version('stepgist')}")
        raise typer.Exit


@app.callback()
def _stepgist(
    _: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """Tell what an instructional video teaches: a title, a summary and steps."""


class _StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        console.print(record.getMessage())


def _set_up_messages() -> None:
    log = logging.getLogger("stepgist")
    log.handlers, log.propagate = [_StandardError()], False
    log.setLevel(logging.INFO)
    # The libraries read these when they are imported.
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    if not sys.warnoptions:
        warnings.simplefilter("ignore")


def main() -> None:
    _set_up_messages()
    try:
        app(prog_name="stepgist")
    except StepgistError as error:
        console.print(f"error: {error}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        console.print(f"error: {error}. Check the path, its permissions and the free disk space.")
        sys.exit(1)
