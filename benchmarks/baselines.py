"""Scores what a user could run with no training, on the ready model's test sets.

    python benchmarks/baselines.py DATA [NAME...] [--predictions DIR]

Like the ready model, each reads about the first 640 tokens, and keeps at most two sentences.
"""

import argparse
import tempfile
from pathlib import Path

import ctranslate2
import torch
import transformers
from contenders import PEER, frame_prompt

from stepgist.datasets.manifest import read_manifests
from stepgist.evaluation.files import save_predictions
from stepgist.hub import locate
from stepgist.media.frames import read_picture
from stepgist.metrics.rouge import rouge
from stepgist.models.decoding import whole_sentences

SOURCE_TOKENS, NEW_TOKENS = 640, 64
TASK = "Summarize what this how-to video teaches, in one or two sentences."


def opening():
    # Automatic captions have no full stops.
    return lambda records: [" ".join(record.transcript.split()[:60]) for record in records]


def seq2seq(name, prompt):
    """In int8, with 4 beams."""
    folder = str(locate(name).folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    with tempfile.TemporaryDirectory() as converted:
        converter = ctranslate2.converters.TransformersConverter(folder)
        model = ctranslate2.Translator(converter.convert(converted, None, "int8", force=True))
    start = [tokenizer.bos_token] if tokenizer.bos_token else []

    def write(records):
        texts = [prompt + record.transcript for record in records]
        rows = tokenizer(texts, truncation=True, max_length=SOURCE_TOKENS).input_ids
        results = model.translate_batch(
            list(map(tokenizer.convert_ids_to_tokens, rows)),
            target_prefix=[start] * len(rows),
            max_batch_size=8,
            beam_size=4,
            no_repeat_ngram_size=3,
            min_decoding_length=20,
            max_decoding_length=NEW_TOKENS,
        )
        written = [tokenizer.convert_tokens_to_ids(result.hypotheses[0]) for result in results]
        return tokenizer.batch_decode(written, skip_special_tokens=True)

    return write


def smolvlm():
    """In float32, greedy, with the record's frames if it has any."""
    folder = locate(PEER).folder
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, padding_side="left")
    sizer = transformers.SmolVLMImageProcessorPil.from_pretrained(folder)
    model = transformers.AutoModelForImageTextToText.from_pretrained(folder, dtype=torch.float32)

    def write_batch(records):
        texts = (tokenizer.decode(tokenizer.encode(r.transcript)[:SOURCE_TOKENS]) for r in records)
        prompts = [frame_prompt(len(records[0].frames), text, TASK) for text in texts]
        inputs = tokenizer(prompts, add_special_tokens=False, padding=True, return_tensors="pt")
        if records[0].frames:
            pictures = [list(map(read_picture, record.frames)) for record in records]
            inputs.update(sizer(pictures, do_image_splitting=False, return_tensors="pt"))
        tokens = model.generate(**inputs, do_sample=False, max_new_tokens=NEW_TOKENS)
        return tokenizer.batch_decode(
            tokens[:, inputs.input_ids.size(1) :], skip_special_tokens=True
        )

    return lambda records: [
        text for start in range(0, len(records), 8) for text in write_batch(records[start:][:8])
    ]


BASELINES = {
    "first-two-sentences": opening,
    "bart-large-cnn": lambda: seq2seq("facebook/bart-large-cnn", ""),
    "flan-t5-base": lambda: seq2seq("google/flan-t5-base", f"{TASK}\n\n"),
    "smolvlm2": smolvlm,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*", default=list(BASELINES))
    parser.add_argument("--predictions", type=Path)
    options = parser.parse_args()
    for name in options.names:
        write = BASELINES[name]()
        for data in ("howto", "youcook2"):
            records = read_manifests([options.data / data / "test.jsonl"])
            records = [record for record in records if record.frames or data == "howto"]
            records.sort(key=lambda record: len(record.transcript))
            texts = [whole_sentences(" ".join(text.split()), 2) for text in write(records)]
            scores = rouge(texts, [record.summary for record in records])
            print(name, data, len(records), {k: round(v, 1) for k, v in scores.items()}, flush=True)
            if options.predictions:
                named = {record.id: text for record, text in zip(records, texts, strict=True)}
                save_predictions(options.predictions / f"{name}-{data}.jsonl", named)


if __name__ == "__main__":
    main()
