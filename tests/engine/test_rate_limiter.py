from hypothesis import given
from hypothesis import strategies as st

from gazeline.engine.rate_limiter import RateLimiter


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 3)), max_size=60), st.integers(1, 3))
def test_turns_never_exceed_the_limit_nor_come_too_soon(steps, at_once):
    limiter, held, now, last_start = RateLimiter(), [], 0, -9
    for takes, passed_s in steps:
        now += passed_s
        if not takes and held:
            limiter.release("host", held.pop(0), now)
        elif (ticket := limiter.acquire("host", at_once, 2, "worker", now)[0]) is not None:
            held.append(ticket)
            assert len(held) <= at_once
            assert now - last_start >= 2
            last_start = now


def test_a_dead_workers_turn_is_freed():
    limiter = RateLimiter()
    assert limiter.acquire("host", 1, 0, "dead", 0)[0]
    assert not limiter.acquire("host", 1, 0, "alive", 1)[0]
    limiter.drop_worker("dead", 2)
    assert limiter.acquire("host", 1, 0, "alive", 2)[0]
