"""The compiled core: branch and bound over trees. `src/` is its C++, and `core` its interface."""
