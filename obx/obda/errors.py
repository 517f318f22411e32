"""Why a mapping is left out."""


class UntranslatableError(Exception):
    """A mapping is valid, but obx cannot be sure of its meaning. The message gives the cause."""
