"""The `Explainer`, and all else that commands and magics call.

`obx --help` imports the `Explainer` to list its questions. So `explainer`, `options` and the
modules of `questions` import little at their top: each method imports its algorithm when it runs.
"""

from obx.context.setup import OF_THE_SPEC, Setup
from obx.results.base import BaseResult, Outcome

__all__ = ["OF_THE_SPEC", "BaseResult", "Outcome", "Setup"]
