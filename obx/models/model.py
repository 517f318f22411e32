"""An imported model: obx's exact copy beside the original."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from obx.models.forms import Form
from obx.space.attributes import Category, Instance


@dataclass(frozen=True, eq=False)
class Model:
    """`classes` are the model's own labels, as plain Python values.

    `replay` predicts through the library that made the model, where `form.predict` uses the copy.
    Both give positions in `classes`. `digest` is equal, in any process, for equal copies.
    """

    description: str
    classes: tuple[Category, ...]
    form: Form
    replay: Callable[[Sequence[Instance]], list[int]]
    digest: str
