"""Caches that several threads can use at once."""

import functools
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable
from threading import Lock
from typing import TYPE_CHECKING, Any, TypeVar

T = TypeVar("T")

if TYPE_CHECKING:
    from functools import cached_property as cached_property
else:

    class cached_property(functools.cached_property):  # noqa: N801 - a decorator
        """Threads may each compute the value, and all of them get the first that was stored.

        It takes no lock. Python 3.11's is shared by all instances, so nested properties deadlock.
        """

        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            return vars(instance).setdefault(self.attrname, self.func(instance))


class BoundedCache:
    """Forgets what was used least recently. Several threads may use one at once.

    >>> cache = BoundedCache(size=1)
    >>> cache.value("a", lambda: 1), cache.value("a", lambda: 2), cache.value("b", lambda: 3)
    (1, 1, 3)
    >>> cache.get("a") is None
    True
    """

    def __init__(self, size: int, entries: Iterable[tuple[Hashable, Any]] = ()) -> None:
        self._size = size
        self._entries = OrderedDict(entries)
        self._lock = Lock()

    def __len__(self) -> int:
        return len(self._entries)

    def __reduce__(self) -> tuple[Any, ...]:
        """A lock cannot be pickled."""
        with self._lock:
            return BoundedCache, (self._size, list(self._entries.items()))

    def get(self, key: Hashable) -> Any:
        """None if there is no such entry."""
        with self._lock:
            if key in self._entries:
                self._entries.move_to_end(key)
            return self._entries.get(key)

    def put(self, key: Hashable, value: Any) -> None:
        with self._lock:
            self._entries[key] = value
            self._entries.move_to_end(key)
            if len(self._entries) > self._size:
                self._entries.popitem(last=False)

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()

    def value(self, key: Hashable, compute: Callable[[], T]) -> T:
        """The entry, computed if need be. Two threads may both compute it: if one waited for the
        other, it could not keep to its own deadline."""
        value = self.get(key)
        if value is None:
            value = compute()
            self.put(key, value)
        return value
