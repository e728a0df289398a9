"""Make batches in threads, while the network learns from earlier ones."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from numpy.random import Generator

BATCHES_AHEAD = 12


def made_ahead[T](make: Callable[[Generator], T], count: int, random: Generator) -> Iterator[T]:
    """Each has a seed of its own, so the threads' timing changes nothing."""
    pending: deque[Future[T]] = deque()
    with ThreadPoolExecutor(min(BATCHES_AHEAD, os.cpu_count() or 1)) as threads:
        for seed in random.spawn(count):
            pending.append(threads.submit(make, seed))
            if len(pending) > BATCHES_AHEAD:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
