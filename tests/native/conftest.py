import pytest

from obx.native.library import call

INSTRUCTION_SETS = "portable", "AVX2", "AVX-512"


@pytest.fixture(params=INSTRUCTION_SETS)
def instructions(request):
    """Run the test with each set of instructions that this processor has."""
    wanted = INSTRUCTION_SETS.index(request.param)
    if call("limit_instructions", wanted) != wanted:
        pytest.skip(f"this processor, or this build, has no {request.param}")
    yield request.param
    call("limit_instructions", len(INSTRUCTION_SETS))
