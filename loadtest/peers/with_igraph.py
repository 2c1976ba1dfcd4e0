"""Prints the median seconds that igraph takes to build the graph and solve PageRank."""

import statistics
import sys
import time

import igraph
import numpy as np

pairs = np.load(sys.argv[1])
nodes, ends = np.unique([2 * pairs["left"], 2 * pairs["right"] + 1], return_inverse=True)
edges, times = ends.reshape(2, -1).T.copy(), []
for _ in range(3):
    began = time.perf_counter()
    ranks = igraph.Graph(len(nodes), edges).pagerank(
        weights=pairs["weight"].tolist(), directed=False
    )
    times.append(time.perf_counter() - began)
    assert abs(sum(ranks) - 1) < 1e-6
print(statistics.median(times))
