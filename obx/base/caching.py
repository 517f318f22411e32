"""A `cached_property` that several threads can use at once."""

import functools
from contextlib import nullcontext
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from functools import cached_property as cached_property
else:

    class cached_property(functools.cached_property):  # noqa: N801 - a decorator
        """Python 3.11 shares one lock among all instances, so nested properties can deadlock."""

        def __init__(self, function):
            super().__init__(function)
            self.lock = nullcontext()
