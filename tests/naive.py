"""The engine's naive twin: docs/models.md worked from scratch, in dicts. Times are in seconds."""

import math
from collections import defaultdict
from fractions import Fraction

LISTS = ("viral_users", "viral_items", "susceptible_users")
DELTA, BETA, CAP = 0.5, 2, 2


def first_copies(events):
    acts = {}
    for event in events:
        if event["type"] in ("post", "repost"):
            acts.setdefault(event["id"], event)
    return acts


def clock_of(events, half_life):
    acts = sorted((e["time"], e["user"]) for e in first_copies(events).values())
    if half_life:
        for now, _ in reversed(acts):
            if len({user for time, user in acts if now - half_life <= time <= now}) >= 3:
                return now
    return acts[-1][0] if acts else 0


def instances_of(events, half_life, retention, excluded=(), post_items=False, language=None):
    """The live (author, item, reposter, weight); an adoption's reposter is None."""
    clock = clock_of(events, half_life)
    step = Fraction(half_life, 24) if half_life else 3600
    reach = retention or math.inf
    erased, deleted = defaultdict(lambda: -1), defaultdict(lambda: -math.inf)
    for event in events:
        if event["type"] == "erase":
            erased[event["user"]] = max(erased[event["user"]], event["time"])
        if event["type"] == "delete":
            deleted[event["id"]] = max(deleted[event["id"]], event["time"])
    acts = {
        key: e
        for key, e in first_copies(events).items()
        if e["time"] > max(erased[e["user"]], erased[e.get("author")])
    }
    found = []
    for event in acts.values():
        time, is_post = event["time"], event["type"] == "post"
        age = (clock // step - time // step) * step
        if time > clock or age >= reach:
            continue
        if any(
            key in deleted and time <= deleted[key] + reach
            for key in (event["id"], event.get("of"))
        ):
            continue
        post = acts.get(event.get("of"), {})
        if post.get("type") != "post" or abs(post["time"] - time) > reach:
            post = {}
        author = event["user"] if is_post else event.get("author", post.get("user"))
        items = {item.lower() for item in event.get("items", post.get("items", []))}
        if post_items and (is_post or "of" in event):
            items.add(f"post:{event['id'] if is_post else event['of']}")
        if author is None or (not is_post and author == event["user"]):
            continue
        if author in excluded or event["user"] in excluded:
            continue
        if language and event.get("lang", post.get("lang")) != language:
            continue
        weight = max(2 ** float(-age / half_life), 1e-280) if half_life else 1.0
        reposter = None if is_post else event["user"]
        found += [(author, item, reposter, weight) for item in items - set(excluded)]
    return found


def propagation_rank(spread):
    """Expected share of the walks' visits, by (side, user)."""
    edges = defaultdict(lambda: defaultdict(float))
    for author, _, reposter, weight in spread:
        edges[0, author][2, reposter] += weight
        edges[2, reposter][0, author] += weight
    here = dict.fromkeys(edges, 1.0)
    visits = dict(here)
    for _ in range(19):
        after = dict.fromkeys(edges, 0.0)
        for node, row in edges.items():
            share = 0.85 * here[node] / sum(row.values())
            for neighbour, weight in row.items():
                after[neighbour] += share * weight
        here = after
        visits = {node: visits[node] + here[node] for node in edges}
    total = sum(visits.values())
    return {node: count / total for node, count in visits.items()}


def _evenness(weights):
    if len(weights) == 1:
        return DELTA
    total = sum(weights)
    entropy = -sum(w / total * math.log(w / total) for w in weights)
    return DELTA + (1 - DELTA) * entropy / math.log(len(weights))


def scores_of(instances, model):
    """{list name: {id: score}}. A node is (role, id), with roles in the order of LISTS."""
    spread = [one for one in instances if one[2] is not None]
    own = defaultdict(list)
    for *names, weight in spread:
        for node in enumerate(names):
            own[node].append(([other for other in enumerate(names) if other != node], weight))
    total = {node: sum(weight for _, weight in rows) for node, rows in own.items()}

    def partners(node, side):
        sums = defaultdict(float)
        for others, weight in own[node]:
            sums[others[side]] += weight
        return list(sums.values())

    breadth = {n: (_evenness(partners(n, 0)) * _evenness(partners(n, 1))) ** BETA for n in own}

    def update(rates, role, discount):
        for node in own:
            if node[0] == role:
                mean = sum(w * (1 - discount(*others)) for others, w in own[node]) / total[node]
                rates[node] = breadth[node] * round(mean, 12)

    rates = dict.fromkeys(own, 0.0)

    def halves(one, other):
        return rates[one] / 2 + rates[other] / 2

    if model == "t-count":
        scores = total
    elif model == "t-ratio":
        adopted = defaultdict(float)
        for author, item, reposter, weight in instances:
            if reposter is None:
                adopted[0, author] += weight
                adopted[1, item] += weight
        scores = {
            n: p if n[0] == 2 else p / adopted[n]
            for n, p in total.items()
            if n[0] == 2 or n in adopted
        }
    else:
        if model == "t-mdu":
            for sweep in range(3 * 40):
                update(rates, sweep % 3, halves)
        else:
            rank = propagation_rank(spread)
            update(rates, 1, lambda author, reposter: rank[author] + rank[reposter])
            update(rates, 0, lambda item, reposter: rates[item] / 2 + rank[reposter])
            update(rates, 2, halves)
        scores = {node: rates[node] * total[node] for node in own}
        if model == "guarded":
            for node in own:
                if node[0] < 2:
                    scores[node] = min(scores[node], sum(min(CAP, w) for w in partners(node, 1)))
    return {
        name: {key: score for (side, key), score in scores.items() if side == role}
        for role, name in enumerate(LISTS)
    }
