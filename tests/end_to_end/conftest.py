import pytest

# The judges are no test modules, but their failures should show the values too.
pytest.register_assert_rewrite("tests.end_to_end.judges")
