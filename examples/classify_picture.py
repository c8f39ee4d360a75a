"""Usage: classify_picture.py FOLDER PICTURE

Prints the five likeliest classes of a picture. Needs Pillow, and a classifier in FOLDER:

    pip install pillow "optimum-onnx[onnxruntime]"
    optimum-cli export onnx --model microsoft/resnet-18 FOLDER
"""

import json
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

import wgk

SIZE = 224


def pixels_of(picture: Path, folder: Path) -> NDArray[np.float32]:
    """The picture's middle square, upright and normalised, as a batch of one."""
    settings = json.loads((folder / "preprocessor_config.json").read_bytes())
    upright = ImageOps.exif_transpose(Image.open(picture)).convert("RGB")
    colours = np.asarray(ImageOps.fit(upright, (SIZE, SIZE))) / 255
    normalised = (colours - settings["image_mean"]) / settings["image_std"]
    return np.array([normalised.transpose(2, 0, 1)], np.float32)


def main(folder: Path, picture: Path) -> None:
    model = wgk.Model(folder / "model.onnx")
    logits = model.run({"pixel_values": pixels_of(picture, folder)})["logits"]
    chances = np.asarray(wgk.softmax(logits))[0]

    names = json.loads((folder / "config.json").read_bytes())["id2label"]
    for index in np.argsort(-chances)[:5]:
        print(f"{chances[index]:4.0%}  {names[str(index)]}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
