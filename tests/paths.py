from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def shared(*parts):
    """A public data set, ontology or benchmark that is read in place, beside the checkout."""
    path = ROOT.parent.joinpath("shared", *parts)
    if not path.exists():
        pytest.skip(f"../shared/{'/'.join(parts)} is not beside this checkout")
    return path
