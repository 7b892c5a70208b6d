"""What the self-contained pages share: their templates, and pictures that stand in the page."""

import base64
import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
from matplotlib.figure import Figure

from quboard.formats.files import PathLike, writing
from quboard.report.pictures import WITHOUT_TEX


def beside(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def write(path: PathLike, template: str, **values: Any) -> None:
    page = jinja2.Template(beside(template), autoescape=True, undefined=jinja2.StrictUndefined)
    with writing(path) as stream:
        stream.write(page.render(values).encode(errors="replace"))


@matplotlib.rc_context(WITHOUT_TEX)
def picture(draw: Callable[[Any], None], width: float, height: float, **saving: Any) -> str:
    """What is drawn on new axes, in base 64. ``saving`` goes to ``savefig``."""
    figure, image = Figure(figsize=(width, height), layout="constrained"), io.BytesIO()
    draw(figure.subplots())
    figure.savefig(image, **saving)
    return base64.b64encode(image.getvalue()).decode()
