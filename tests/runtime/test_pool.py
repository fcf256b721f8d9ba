import time

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from unbraid import InputError
from unbraid.runtime.pool import open_pool


def late_if_early(piece):
    time.sleep(0.002 * (5 - piece % 5))
    return piece


@pytest.mark.parametrize("threads", [1, 3])
def test_answers_come_in_order_with_few_pieces_held(threads):
    handed_out = []

    def pieces():
        for piece in range(30):
            handed_out.append(piece)
            yield piece

    with open_pool(threads) as pool:
        for expected, answer in enumerate(pool.map(late_if_early, pieces(), "test")):
            assert answer == expected
            assert len(handed_out) - expected <= 2 * threads + 1
    assert len(handed_out) == 30


def test_a_failing_piece_stops_the_job():
    started = []

    def work(piece):
        started.append(piece)
        raise InputError(f"piece {piece}")

    with open_pool(2) as pool, pytest.raises(InputError, match="piece 0"):
        list(pool.map(work, range(100), "test"))
    assert len(started) <= 5


def test_blas_is_serial_inside_pieces_and_restored_after():
    def blas_threads(_):
        return {
            library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"
        }

    np.ones((2, 2)) @ np.ones(2)
    before = blas_threads(None)
    with open_pool(2) as pool:
        assert list(pool.map(blas_threads, range(2), "test")) == [{1}, {1}]
    assert blas_threads(None) == before


def test_calls_that_overlap_leave_blas_as_they_found_it():
    np.ones((2, 2)) @ np.ones(2)
    with threadpool_limits(3):
        before, first, second = threadpool_info(), open_pool(1), open_pool(2)
        first.__enter__(), second.__enter__()
        first.__exit__(None, None, None), second.__exit__(None, None, None)
        assert threadpool_info() == before


def test_scratch_goes_with_the_pool():
    with open_pool(1) as pool:
        (pool.scratch / "file").touch()
    assert not pool.scratch.exists()


@pytest.mark.parametrize("threads", [1, 2])
def test_a_chore_is_done_by_the_time_the_pool_closes(threads):
    done = []
    with open_pool(threads) as pool:
        pool.meanwhile(lambda: (time.sleep(0.05), done.append(True)))
    assert done
