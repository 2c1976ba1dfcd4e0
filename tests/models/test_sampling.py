import numpy as np
import pytest

from ripplerank.models import sampling
from tests.models.exact import assert_samples, log_evidence


@pytest.mark.parametrize("length", [0, 1, 16, 17, 400])
def test_a_block_weighs_what_it_adds_to_the_evidence(length):
    random = np.random.default_rng(length)
    counts = random.integers(0, 9, (30, 3), dtype=np.int32)
    totals = counts.sum(axis=0, dtype=np.int32)
    block = np.sort(random.integers(0, 30, length, dtype=np.int32))
    held = [np.repeat(np.arange(30), column).tolist() for column in counts.T]
    exact = np.array(
        [log_evidence([*old, *block], 30, 0.01) - log_evidence(old, 30, 0.01) for old in held]
    )
    weights, logs = np.ones(3), np.zeros(3)
    sampling.weigh_block(weights, counts, totals, block, 0.01)
    sampling.add_block_logs(logs, np.empty(3), counts, totals, block, 0.01)
    assert logs == pytest.approx(exact)
    assert np.log(weights / weights[0]) == pytest.approx(exact - exact[0])


def test_draws_follow_their_weights():
    state = sampling.generator(np.random.default_rng(0))
    weights = np.array([1.0, 0, 6, 3, 0])
    exact = {0: 0.1, 2: 0.6, 3: 0.3}
    assert_samples(exact, lambda: sampling.draw(weights, state))
    logs = np.log(weights + 1e-300) - 5000
    assert_samples(exact, lambda: sampling.draw_logs(logs.copy(), state))
