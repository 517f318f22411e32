"""The `obx` command. It calls the API and nothing below it.

The commands for the questions of an `Explainer` are made from their declarations, in `questions`.
The few others are written out. All import what they need when they run, to keep `--help` quick.
"""

from obx.cli.app import main

__all__ = ["main"]
