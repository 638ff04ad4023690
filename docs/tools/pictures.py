"""Remakes the tutorials' pictures by running their code: ``python docs/tools/pictures.py``."""

import re
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib
from PIL import Image

DOCS = Path(__file__).resolve().parent.parent


def main() -> None:
    matplotlib.use("agg")
    for page in sorted((DOCS / "tutorials").glob("*.md")):
        blocks = re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
        with TemporaryDirectory() as folder, chdir(folder):
            exec("".join(blocks), {})
            for path in Path().glob("*.png"):
                with Image.open(path) as picture:  # A palette makes the file a third of the size.
                    picture.convert("RGB").quantize().save(DOCS / "images" / path.name)


if __name__ == "__main__":
    main()
