"""The shipped model with its real backbones."""

from pathlib import Path

import pytest

import stepgist

pytestmark = pytest.mark.real_weights


@pytest.fixture(scope="module")
def summarizer():
    return stepgist.load()


def test_the_example_video(summarizer):
    result = summarizer.summarize(Path(__file__).parents[1] / "examples/repot-a-houseplant.mp4")
    assert (result.transcript.origin, result.warnings) == ("speech", [])
    assert "plant" in result.title.lower()
    assert "pot" in result.summary
    assert 15 <= len(result.summary.split()) <= 60
    assert result.summary.endswith(".")
    assert 3 <= len(result.steps) <= 8


def test_a_real_video(summarizer, data):
    result = summarizer.summarize(data / "videos/cpr_hands_only.mp4")
    assert "cpr" in f"{result.title} {result.summary}".lower()
    assert any("chest" in step.text for step in result.steps)
