"""The dispatcher against simulated workers and hosts, on a simulated clock."""

import heapq
import math
from collections import Counter
from dataclasses import dataclass, field

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazeline.engine.dispatch import Dispatcher
from gazeline.engine.tasks import Attempt, HostBusyError, TaskResult
from gazeline.errors import ItemError

pytestmark = pytest.mark.usefixtures("real_waits")

BUSY, BROKEN = ItemError("rate_limited", "429", "host"), ItemError("http_error", "500", "item")


@dataclass
class Night:
    """`answer(host, page, now)` gives the seconds that a page takes, and its failure or None."""

    answer: object
    threads: int = 6
    ended: dict = field(default_factory=dict)
    tries: Counter = field(default_factory=Counter)

    def run(self, pages, size=8):
        items = [{"host": host, "page": page} for page, host in enumerate(pages)]
        batches = enumerate(items[at : at + size] for at in range(0, len(items), size))
        dispatcher, now, running = Dispatcher(batches, lambda item: item["host"], 2), 0.0, []
        for _ in range(200 * len(pages) + 100):
            for assignment in dispatcher.take(self.threads, now):
                end, result = self._perform(assignment.task, now)
                heapq.heappush(running, (end, assignment.task.batch, assignment, result))
            if (look_at := dispatcher.next_look(self.threads, now)) is None:
                assert sorted(self.ended) == list(range(len(pages)))
                return self
            now = min(look_at, running[0][0] if running else math.inf)
            assert now < math.inf
            while running and running[0][0] <= now:
                dispatcher.report(*heapq.heappop(running)[2:], now)
        raise AssertionError("It never ends.")

    def _perform(self, task, now):
        result, left_alone = TaskResult("worker"), set()
        for place, host in task.places.items():
            page, failure = task.items[place]["page"], task.verdicts.get(place)
            if not failure:
                if host in left_alone:
                    continue
                seconds, failure = self.answer(host, page, now)
                if isinstance(failure, HostBusyError):
                    result.waits[host] = failure
                    left_alone.add(host)
                    continue
                now, self.tries[page] = now + seconds, self.tries[page] + 1
                result.attempts[place] = Attempt(seconds, failure)
                left_alone |= {host} if seconds > 2 or failure is BUSY else set()
                if failure and place not in task.last_tries:
                    continue
            assert page not in self.ended
            self.ended[page], result.done[place] = (now, failure), None
        result.is_staged = len(task.done) + len(result.done) == len(task.items)
        return now, result

    def failed(self):
        return sorted(page for page, (_, failure) in self.ended.items() if failure)


@given(st.lists(st.sampled_from("abc"), min_size=1, max_size=40), st.randoms(use_true_random=False))
def test_whatever_the_hosts_do_each_item_ends_once_after_three_tries_at_most(hosts, dice):
    answers = [None, None, BUSY, BROKEN, HostBusyError(1, 2, 1)]
    night = Night(lambda *_: (dice.choice([0.1, 3]), dice.choice(answers)), dice.randint(1, 6))
    assert max(night.run(hosts, dice.randint(1, 8)).tries.values()) <= 3


def test_healthy_hosts_keep_their_rate_beside_a_refusing_and_a_slow_one():
    def answer(host, page, now):
        return {"busy": (0.1, BUSY), "slow": (8, None)}.get(host, (0.5, None))

    healthy = [host for _ in range(50) for host in "aaaaaaaabbbbbbbb"]
    alone = max(time for time, _ in Night(answer, 12).run(healthy).ended.values())
    night = Night(answer, 12).run(["busy"] * 20_000 + ["slow"] * 200 + healthy)
    assert max(night.ended[page][0] for page in range(20_200, 21_000)) < alone / 0.9
    assert night.failed() == list(range(20_000))
    assert sum(night.tries[page] for page in range(20_000)) < 20


def test_a_host_that_is_down_for_an_hour_of_a_long_night_loses_nothing():
    def answer(host, page, now):
        return (0.1, BUSY) if host == "down" and now < 3600 else (1, None)

    assert Night(answer, 1).run(["down"] * 80 + ["up"] * 4000).failed() == []


@pytest.mark.parametrize(
    "down", [range(50), range(500), range(900, 1100), range(1800, 2000)], ids=str
)
def test_one_part_of_a_site_that_is_down_does_not_take_the_rest_with_it(down):
    night = Night(lambda host, page, now: (0.1, BUSY if page in down else None)).run(["a"] * 2000)
    assert night.failed() == list(down)
