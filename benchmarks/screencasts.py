"""Generates short screencasts with known text: 50 to tune on, and 10 to test.

    python benchmarks/screencasts.py FONTS OUTPUT [SET...]

FONTS is a folder that holds, at any depth, the files of Debian's fonts-dejavu-core, -firacode,
-inconsolata, -jetbrains-mono, -liberation and -noto-mono. Each video gets subtitles in place of
speech, and `NAME.truth.json`. The sets `tune` and `earlier` are for tuning. The set `test` has
its own commands, code and slides. `screen_reading.py` scores them.
"""

import json
import random
import re
import sys
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from screencast_texts import CODE, COMMANDS, NAMES_OF_SIGNS, PROMPTS, SLIDES, THEMES

FONTS = {
    "tune": ["DejaVuSansMono", "LiberationMono-Regular", "JetBrainsMono-Regular", "Inconsolata"],
    "earlier": ["FiraCode-Regular", "NotoSansMono-Regular", "DejaVuSansMono", "Inconsolata"],
    "test": ["FiraCode-Regular", "NotoSansMono-Regular", "JetBrainsMono-Regular", "Inconsolata"],
}
SLIDE_FONTS = ["DejaVuSans", "LiberationSans-Regular", "LiberationSerif-Regular"]
# The picture's width and height, and the font's size.
SIZES = [(1280, 720, 16), (1280, 720, 22), (854, 480, 15), (1920, 1080, 24), (1024, 768, 19)]
ENCODERS = [
    ("mp4", "libx264", {"crf": "23", "preset": "veryfast"}),
    ("mp4", "libx264", {"crf": "33", "preset": "superfast", "g": "40"}),
    ("webm", "libvpx", {"crf": "25", "b": "400k", "deadline": "realtime", "cpu-used": "8"}),
]
KINDS = ["terminal", "editor", "terminal", "slides", "terminal", "editor", "terminal"]
SECONDS = 24
# Each set's seed word and numbers. `earlier` keeps the word that it had as a test.
SETS = {
    "tune": ("tune", range(20)),
    "earlier": ("test", range(30)),
    "test": ("test", range(40, 50)),
}


class Recording:
    """A window of text, and the pictures and subtitles made of it so far."""

    def __init__(self, number, split, fonts):
        self.random = chance = random.Random(f"{SETS[split][0]} {number}")
        self.width, self.height, size = SIZES[number % len(SIZES)]
        self.font = ImageFont.truetype(fonts[FONTS[split][number % 4]], size)
        self.slide_font = fonts[chance.choice(SLIDE_FONTS)]
        self.pitch, self.leading = self.font.getlength("m"), round(size * chance.uniform(1.2, 1.45))
        self.paper, self.ink, self.accent = chance.choice(THEMES)
        self.cursor = chance.choice(["block", "block", "bar", "bar", "underscore"])
        self.blinks, self.has_camera = chance.random() < 0.7, chance.random() < 0.25
        self.rate, self.pace = chance.choice([5, 8, 10]), chance.uniform(0.07, 0.16)
        self.top = 2 * self.leading
        self.rows = min((self.height - self.top) // self.leading - 1, chance.choice([9, 14, 40]))
        self.is_editor, self.slide = False, None
        # Each line is a prompt and the rest.
        self.lines = []
        self.time = self.last_key = 0.0
        self.pictures, self.cues = [], []
        self.truth = {"commands": [], "slides": []}

    def wait(self, seconds):
        self.time += seconds
        while (now := len(self.pictures) / self.rate) < self.time:
            shows_cursor = not self.blinks or (now - self.last_key) % 1 < 0.5
            self.pictures.append((tuple(self.lines), shows_cursor, self.slide))

    def press(self, text):
        self.lines[-1], self.last_key = (self.lines[-1][0], text), self.time
        self.wait(self.pace * self.random.uniform(0.5, 1.6))

    def enter(self, text, purpose):
        """Types or pastes `text`, with slips and pauses, while a line is spoken about it."""
        chance, start, indent = self.random, self.time, self.lines[-1][1]
        self.wait(chance.uniform(0.4, 1.4))
        for length in [len(text)] if chance.random() < 0.12 else range(1, len(text) + 1):
            if chance.random() < 0.03:
                self.press(indent + text[: length - 1] + chance.choice("asdfjk"))
                self.wait(0.3)
                self.press(indent + text[: length - 1])
            self.press(indent + text[:length])
            if text[length - 1] == " " and chance.random() < 0.12:
                self.wait(chance.uniform(0.5, 1.5))
        self.wait(chance.uniform(0.15, 0.9))
        spelled = " ".join(re.sub(r"[\W_]", lambda m: NAMES_OF_SIGNS.get(m[0], " "), text).split())
        said = chance.choice(
            [f"To {purpose}, type {spelled} and press enter.", f"Now we {purpose} like this."]
        )
        # Some speakers finish before they type, and some talk on.
        self.cues.append((start, max(self.time + chance.uniform(-1.2, 0.5), start + 1.5), said))
        self.truth["commands"].append({"text": text, "said": self.cues[-1][:2]})

    def remark(self, text):
        self.wait(0.6)
        if self.random.random() < 0.5:
            self.cues.append((self.time, self.time + 1.6, text))
            self.wait(1.8)

    def draw(self, lines, shows_cursor, slide):
        picture = Image.new("RGB", (self.width, self.height), self.paper)
        pen = ImageDraw.Draw(picture)
        if slide:
            title, bullets = slide
            large, small = (ImageFont.truetype(self.slide_font, self.height // n) for n in (13, 21))
            pen.text((self.width / 14, self.height / 14), title, self.accent, large)
            for row, bullet in enumerate(bullets):
                pen.text(
                    (self.width / 10, self.height * (row + 3) / 9), f"• {bullet}", self.ink, small
                )
            return picture
        pen.rectangle((0, 0, self.width, 1.4 * self.leading), "#55585e")
        pen.text((12, 4), "File  Edit  View  Search  Help", "#eeeeee", self.font)
        for row, (prompt, text) in enumerate(lines[-self.rows :]):
            y = self.top + row * self.leading
            if self.is_editor and row == len(lines[-self.rows :]) - 1:
                shade = tuple(
                    round(0.93 * p + 0.07 * i) for p, i in zip(self.paper, self.ink, strict=True)
                )
                pen.rectangle((0, y, self.width, y + self.leading - 1), shade)
            for column, letter in enumerate(prompt + text):
                is_keyword = self.is_editor and " " not in text[: column - len(prompt)].lstrip()
                colour = self.accent if column < len(prompt) or is_keyword else self.ink
                place = (8 + column * self.pitch, y + self.leading / 2)
                pen.text(place, letter, colour, self.font, "lm")
        if shows_cursor:
            x, bottom = 8 + len(prompt + text) * self.pitch, y + self.leading - 1
            right = x + (1 if self.cursor == "bar" else self.pitch - 1)
            pen.rectangle(
                (x, bottom - 1 if self.cursor == "underscore" else y, right, bottom), self.ink
            )
        return picture

    def overlaid(self, picture, number, face):
        """With a mouse that wanders now and then, and perhaps the speaker in a corner."""
        picture, time = picture.copy(), number / self.rate
        moved = time // 7 * 1.5 + min(time % 7, 1.5)
        x = self.width * (0.5 + 0.35 * np.sin(1.3 * moved + self.pace * 100))
        y = self.height * (0.5 + 0.4 * np.cos(0.9 * moved + self.pace * 300))
        arrow = [(x, y), (x, y + 17), (x + 5, y + 13), (x + 12, y + 13)]
        ImageDraw.Draw(picture).polygon(arrow, "white", "black")
        if self.has_camera:
            inset = face.rotate(8 * np.sin(3 * time)).resize((self.width // 5, self.height // 4), 3)
            picture.paste(inset, (self.width - inset.width, self.height - inset.height))
        return picture

    def save(self, stem, encoder):
        suffix, codec, options = encoder
        face = Image.fromarray(np.random.default_rng(0).integers(0, 255, (12, 16, 3), np.uint8))
        face, drawn = face.resize((160, 120), 3), None
        with av.open(f"{stem}.{suffix}", "w") as container:
            stream = container.add_stream(codec, self.rate, options)
            stream.width, stream.height = self.width, self.height
            for number, state in enumerate(self.pictures):
                if state != drawn:
                    drawn, picture = state, self.draw(*state)
                frame = av.VideoFrame.from_image(self.overlaid(picture, number, face))
                container.mux(stream.encode(frame))
            container.mux(stream.encode())
        cues = (f"{stamp(start)} --> {stamp(end)}\n{text}\n" for start, end, text in self.cues)
        Path(f"{stem}.vtt").write_text("\n".join(["WEBVTT\n", *cues]))
        Path(f"{stem}.truth.json").write_text(json.dumps(self.truth))


def stamp(seconds):
    return f"{int(seconds // 60):02}:{seconds % 60:06.3f}"


def terminal(recording, split):
    chance, prompt = recording.random, recording.random.choice(PROMPTS)
    recording.lines.append((prompt, ""))
    for command, purpose in chance.sample(COMMANDS[split], len(COMMANDS[split])):
        if recording.time > SECONDS:
            break
        if len(recording.lines) > 8 and chance.random() < 0.3:
            command, purpose = "clear", "empty the window"
        recording.enter(command, purpose)
        recording.lines.append(("", ""))
        recording.wait(chance.choice([0, 0, 0.3]))
        recording.lines.pop()
        for _ in range(chance.choice([0, 1, 3, 6, 30])):
            words = chance.sample(
                "total 4096 drwxr-xr-x src done 12:04 ok README.md 87%".split(), 4
            )
            recording.lines.append(("", "  ".join(words)))
        recording.lines = [*(recording.lines if command != "clear" else []), (prompt, "")]
        recording.remark("That worked as we hoped.")


def editor(recording, split):
    recording.is_editor, recording.cursor = True, "bar"
    gap = " " * recording.random.choice([1, 3])
    old = ["# Helpers for the weekly report", "", "LIMIT = 10", "", "pass", "", "# To do"]
    recording.lines = [(f"{n:3}{gap}", line) for n, line in enumerate(old, 1)]
    for line, purpose in recording.random.sample(CODE[split], len(CODE[split])):
        indent = recording.random.choice(["", "    "])
        recording.lines.append((f"{len(recording.lines) + 1:3}{gap}", indent))
        recording.remark("The editor colours it for us.")
        if recording.time > SECONDS:
            break
        recording.enter(line, purpose)


def slides(recording, split):
    for title, *bullets in recording.random.sample(SLIDES[split], 3):
        recording.truth["slides"].append({"title": title, "start": recording.time})
        for count, bullet in enumerate(bullets, 1):
            recording.slide = (title, tuple(bullets[:count]))
            recording.cues.append((recording.time, recording.time + 2.6, f"Remember: {bullet}."))
            recording.wait(3)


def main(fonts, output, *names):
    found = {path.stem: path for path in Path(fonts).rglob("*.[ot]tf")}
    for split in names or SETS:
        _, numbers = SETS[split]
        (folder := Path(output, split)).mkdir(parents=True, exist_ok=True)
        for number in numbers:
            recording, kind = Recording(number, split, found), KINDS[number % len(KINDS)]
            {"terminal": terminal, "editor": editor, "slides": slides}[kind](recording, split)
            recording.wait(1)
            recording.save(folder / f"{number:02}-{kind}", ENCODERS[number % len(ENCODERS)])


if __name__ == "__main__":
    main(*sys.argv[1:])
