import os
import signal
from threading import Timer

import pytest


@pytest.fixture
def press_ctrl_c():
    """Call it with a delay in seconds."""
    # A shell starts background jobs with the signal ignored, and obx leaves it so.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    timers = []

    def press(delay):
        timers.append(Timer(delay, os.kill, [os.getpid(), signal.SIGINT]))
        timers[-1].start()

    yield press
    for timer in timers:
        timer.cancel()
    signal.signal(signal.SIGINT, inherited)
