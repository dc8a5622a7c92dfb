"""Draws and narrates repot-a-houseplant.mp4.

    pip install piper-tts av pillow huggingface-hub
    python examples/make_example.py

The voice is Piper's en_US-ljspeech-medium, trained on the public-domain LJ Speech recordings.
"""

from pathlib import Path

import av
import numpy as np
from huggingface_hub import hf_hub_download
from PIL import Image, ImageDraw, ImageFont
from piper import PiperVoice, SynthesisConfig

VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
CALM = SynthesisConfig(length_scale=1.1, noise_scale=0.4, noise_w_scale=0.5)
SIZE, RATE = (640, 360), 10
CLAY, SOIL, LEAF, ROOT, WATER = "#c8693f", "#4b3524", "#3f8f4a", "#eadfc4", "#4c9be0"


def pot(draw, x, width, filled=True):
    top, half = 310 - width * 0.8, width / 2
    if filled:
        draw.ellipse((x - half, top - 10, x + half, top + 10), fill=SOIL)
    corners = [(x - half, top), (x + half, top), (x + half * 0.7, 310), (x - half * 0.7, 310)]
    draw.polygon(corners, fill=CLAY)
    draw.rounded_rectangle((x - half - 6, top, x + half + 6, top + 18), 4, fill="#b25a34")


def plant(draw, x, y, roots=0):
    for side in range(-3, 4):
        if roots:
            draw.line((x + 5 * side, y, x + (6 + roots // 5) * side, y + roots), ROOT, 3)
        tip_x, tip_y = x + 22 * side, y - 88 + 5 * side**2
        draw.line((x, y, tip_x, tip_y), LEAF, 3)
        draw.ellipse((tip_x - 13, tip_y - 22, tip_x + 13, tip_y + 14), LEAF, "#2c6b35")
    draw.ellipse((x - 26, y - 8, x + 26, y + 16), fill=SOIL)


def pour(draw, colour, time):
    for drop in range(14):
        fall = (drop / 14 + 6 * time) % 1
        x, y = 395 - 35 * fall + 6 * (drop % 3), 105 + 85 * fall
        draw.ellipse((x, y, x + 6, y + 8), fill=colour)


def crowded(draw, time):
    plant(draw, 320, 236)
    pot(draw, 320, 90)


def choose(draw, time):
    plant(draw, 210, 236)
    pot(draw, 210, 90)
    pot(draw, 520 - 110 * min(3 * time, 1), 140, filled=False)


def lift(draw, time):
    plant(draw, 320, 236 - 60 * min(2 * time, 1), roots=40)
    pot(draw, 320, 90, filled=False)


def loosen(draw, time):
    plant(draw, 320, 200, roots=round(40 + 45 * time))


def fill(draw, time):
    plant(draw, 320, 165 + 30 * min(3 * time, 1), roots=50)
    pour(draw, SOIL, time)
    pot(draw, 320, 140, filled=time > 0.4)


def water(draw, time):
    plant(draw, 320, 195)
    pour(draw, WATER, time)
    draw.line((402, 102, 450, 135), "#6f8591", 10)
    draw.rounded_rectangle((445, 95, 520, 160), 10, fill="#6f8591")
    pot(draw, 320, 140)


def rest(draw, time):
    draw.ellipse((520, 70, 580, 130), fill="#f4c542")
    plant(draw, 320, 195)
    pot(draw, 320, 140)


SCENES = [
    (
        "How to repot a houseplant",
        crowded,
        # Without the hyphen, the voice says "ruh-pot".
        "Hi everyone. Today I'm going to show you how to re-pot a house plant. You'll know it's "
        "time when roots start growing out of the bottom.",
    ),
    (
        "Choose a pot",
        choose,
        "First, pick a new pot that's about two inches wider than the old one, and make sure it "
        "has a drainage hole.",
    ),
    ("Lift it out", lift, "Now tip the plant on its side and gently slide it out of the old pot."),
    (
        "Loosen the roots",
        loosen,
        "Loosen the roots with your fingers, and trim off any that look brown or mushy.",
    ),
    (
        "Add soil",
        fill,
        "Next, set the plant in the middle of the new pot and fill in around it with fresh "
        "potting mix.",
    ),
    ("Water", water, "Then water it well, until you see water running out of the bottom."),
    (
        "Let it rest",
        rest,
        "Finally, keep it out of direct sun for a week while it recovers. And that's all there "
        "is to it.",
    ),
]


def picture(caption, scene, time):
    image = Image.new("RGB", SIZE, "#cfe0d8")
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, 310, *SIZE), fill="#a9825a")
    draw.text((320, 36), caption, "#22332b", ImageFont.load_default(30), anchor="mm")
    scene(draw, time)
    return image


def main():
    hf_hub_download("rhasspy/piper-voices", f"{VOICE}.json")
    voice = PiperVoice.load(hf_hub_download("rhasspy/piper-voices", VOICE))
    sample_rate, sound = voice.config.sample_rate, []
    with av.open(str(Path(__file__).with_name("repot-a-houseplant.mp4")), "w") as output:
        video = output.add_stream("libx264", RATE, {"crf": "28"}, width=SIZE[0], height=SIZE[1])
        audio = output.add_stream("aac", sample_rate, layout="mono", bit_rate=48_000)
        for caption, scene, words in SCENES:
            sentences = voice.synthesize(words, CALM)
            speech = np.concatenate([sentence.audio_float_array for sentence in sentences])
            count = len(speech) * RATE // sample_rate + RATE // 2
            sound.append(np.pad(speech, (0, count * sample_rate // RATE - len(speech))))
            for index in range(count):
                frame = av.VideoFrame.from_image(picture(caption, scene, index / count))
                output.mux(video.encode(frame))
        block = av.AudioFrame.from_ndarray(np.concatenate(sound)[None], "fltp", "mono")
        block.sample_rate, block.pts = sample_rate, 0
        output.mux(audio.encode(block) + audio.encode() + video.encode())


if __name__ == "__main__":
    main()
