"""The right answers for a benchmark input, worked out by other means: polars and SciPy."""

import numpy as np
import polars as pl
from scipy import sparse

from tests.naive import LISTS


def answers(path):
    schema = dict.fromkeys(("type", "id", "user", "author", "of"), pl.String) | {
        "time": pl.Int64,
        "items": pl.List(pl.String),
    }
    events = pl.read_ndjson(path, schema=schema)
    last, deleted = events["time"].max(), events.filter(pl.col("type") == "delete")["id"].implode()
    instances = (
        events.lazy()
        .filter((pl.col("type") == "repost") & (pl.col("author") != pl.col("user")))
        .select(
            "id",
            "author",
            "user",
            item="items",
            weight=2.0 ** ((pl.col("time") // 3600 - last // 3600) / 24),
            kept=~(pl.col("id").is_in(deleted) | pl.col("of").is_in(deleted).fill_null(False)),
        )
        .explode("item")
        .drop_nulls("item")
        .collect()
    )
    known = {"events": len(events), "last": last, "counters": {}, "guarded": {}}
    del events
    # The peers count each spelling apart, and a tag that a post repeats as often as it does.
    live = instances.filter("kept").with_columns(
        pl.col("item").str.normalize("NFKC").str.to_lowercase()
    )
    live = live.unique(["id", "item"])
    roles = ("author", "item", "user")
    numbered = [live[role].rank("dense").to_numpy().astype(np.int32) - 1 for role in roles]
    guarded = _guarded(*numbered, np.maximum(live["weight"].to_numpy(), 1e-270))
    for name, role, scores in zip(LISTS, roles, guarded, strict=True):
        totals = {
            "counters": instances.group_by(id=role).agg(score=pl.col("weight").sum()),
            "guarded": pl.DataFrame({"id": live[role].unique().sort(), "score": scores}),
        }
        for model, table in totals.items():
            top = table.sort("score", descending=True).head(300)
            known[model][name] = top.with_columns(pl.col("id").str.to_lowercase()).rows()
    return known | {"instances": len(live)}


def _guarded(author, item, reposter, weight):
    ux, uv, xv = (
        sparse.csr_array((weight, pair))
        for pair in ((author, item), (author, reposter), (item, reposter))
    )
    totals = uv.sum(axis=1), xv.sum(axis=1), uv.sum(axis=0)

    def evenness(table):
        table = table.tocsr()
        partners = np.diff(table.indptr)
        share = table.data / np.repeat(table.sum(axis=1), partners)
        entropy = np.add.reduceat(-share * np.log(share), table.indptr[:-1])
        return 0.5 + 0.5 * entropy / np.log(np.maximum(partners, 2))

    breadth = [
        (evenness(one) * evenness(other)) ** 2
        for one, other in ((ux, uv), (ux.T, xv), (xv.T, uv.T))
    ]
    here = visits = np.ones(uv.shape[0]), np.ones(uv.shape[1])
    for _ in range(19):
        here = 0.85 * (uv @ (here[1] / totals[2])), 0.85 * (uv.T @ (here[0] / totals[0]))
        visits = visits[0] + here[0], visits[1] + here[1]
    author_rank, reposter_rank = (side / sum(map(np.sum, visits)) for side in visits)
    items = breadth[1] * (1 - (ux.T @ author_rank + xv @ reposter_rank) / totals[1])
    authors = breadth[0] * (1 - (ux @ items / 2 + uv @ reposter_rank) / totals[0])
    reposters = breadth[2] * (1 - (uv.T @ authors + xv.T @ items) / 2 / totals[2])
    return (
        np.minimum(authors * totals[0], uv.minimum(2).sum(axis=1)),
        np.minimum(items * totals[1], xv.minimum(2).sum(axis=1)),
        reposters * totals[2],
    )
