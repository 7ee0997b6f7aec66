"""Looking for time that grows faster than the input, by repeating a part of it."""

import signal
import time

from tests.fuzz.targets import stretched

_SIZES = (250, 2_000, 16_000, 128_000)
_ALLOWED = 24  # times the time, for eight times the size; the square would be 64
_NOISE = 0.3  # seconds


class TooSlow(BaseException):
    """Raised where the time is spent. No `except Exception` takes it."""


def with_a_part_marked(data, random):
    """A few bytes, or a few lines, as `stretched` wants them."""
    start = random.randrange(len(data) + 1)
    end = start + random.choice((1, 1, 2, 3, 4, random.randint(5, 40)))
    if random.random() < 0.2:
        start, end = data.rfind(b"\n", 0, start) + 1, data.find(b"\n", end) + 1 or len(data)
    return b"%s\xc2\xab%s\xc2\xbb%s" % (data[:start], data[start:end], data[end:])


def check_growth(check, data):
    try:
        _climb(check, data)
    except TooSlow:
        _climb(check, data)  # once may be chance


def _climb(check, data):
    limit = 30
    for size in _SIZES:
        limit = max(_ALLOWED * _seconds(check, stretched(data, size), limit), _NOISE)


def _seconds(check, data, limit):
    """Of processor time."""

    def stop(*_):
        raise TooSlow(f"{len(data)} bytes took over {limit:.1f} s")

    signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, limit)
    start = time.thread_time()
    try:
        check(data)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return time.thread_time() - start
