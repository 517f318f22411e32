"""A share of the time, for a method that has another to fall back on."""

from obx.base.deadline import Deadline


class Slice(Deadline):
    """Ends after `seconds`, or half-way to the whole deadline if that is sooner."""

    def __init__(self, whole: Deadline, seconds: float) -> None:
        super().__init__(min(seconds, whole.remaining() / 2))
        self._whole = whole

    def check(self) -> None:
        self._whole.check()
        super().check()

    def interrupt(self) -> None:
        self._whole.interrupt()
        super().interrupt()
