from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from obx.base.caching import cached_property


def test_threads_that_compute_a_property_at_once_get_one_value():
    both_computing = Barrier(2, timeout=60)

    class Owner:
        @cached_property
        def value(self):
            both_computing.wait()
            return object()

    owner = Owner()
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda own: own.value, [owner, owner])
    assert first is second is owner.value
