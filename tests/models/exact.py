"""Exact posteriors of corpora small enough to enumerate, and a check of a sampler against one."""

from collections import Counter
from math import exp, lgamma

import numpy as np

from ripplerank.models.text import Bags


def bags_of(*posts):
    owners = [number for number, post in enumerate(posts) for _ in post]
    words = [word for post in posts for word in post]
    return Bags.of(np.array(owners, int), np.array(words, int), len(posts))


def log_evidence(draws, choices, prior):
    """Log probability of a sequence from a categorical with a symmetric Dirichlet prior."""
    counts = Counter(draws).values()
    words = sum(lgamma(count + prior) - lgamma(prior) for count in counts)
    return words + lgamma(choices * prior) - lgamma(choices * prior + sum(counts))


def log_grouped_evidence(pairs, choices, prior):
    """The same for (group, draw) pairs, where each group has a categorical of its own."""
    groups = {}
    for group, draw in pairs:
        groups.setdefault(group, []).append(draw)
    return sum(log_evidence(draws, choices, prior) for draws in groups.values())


def posterior(states, log_joint, view=lambda state: state):
    """The probability of each `view` of a state, by summing over every state."""
    logs = [(view(state), log_joint(state)) for state in states]
    largest = max(log for _, log in logs)
    weights = Counter()
    for seen, log in logs:
        weights[seen] += exp(log - largest)
    total = sum(weights.values())
    return {seen: weight / total for seen, weight in weights.items()}


def assert_samples(exact, step, sweeps=40_000, within=0.02):
    """`step()` sweeps once and returns the view of its state. Compares by total variation."""
    visits = Counter(step() for _ in range(sweeps))
    assert visits.keys() <= exact.keys()
    distance = sum(abs(visits[seen] / sweeps - share) for seen, share in exact.items()) / 2
    assert distance < within, f"total variation {distance:.4f} over {len(exact)} states"
