"""Streams in which the communities and the realms are known."""

import random

from tests.streams import START, post, repost


def _text(chance, topic):
    return " ".join(f"t{topic}w{chance.randrange(12)}" for _ in range(6))


def camps(users=90, count=3, seed=0, loyalty=0.8):
    """User `uN` is in camp `N % count`. All talk of the same topics; a camp loves the topic of its
    own number, hates the next, and leans to its own hashtags and its own outlets."""
    chance, events = random.Random(seed), []
    for user in range(users):
        camp = user % count

        def leaning(camp=camp):
            return camp if chance.random() < loyalty else chance.randrange(count)

        for _ in range(15):
            topic = chance.randrange(count + 1)
            mood = {camp: "love", (camp + 1) % count: "hate"}.get(topic, "")
            tags = [f"#c{leaning()}x{chance.randrange(10)}"] * (chance.random() < 0.4)
            text = f"{_text(chance, topic)} {mood}"
            events.append(post(len(events), f"u{user}", tags, START + len(events), text=text))
        for _ in range(5):
            outlet = f"outlet{leaning()}x{chance.randrange(4)}"
            events.append(repost(len(events), f"u{user}", outlet, ["#news"], START + len(events)))
    return events


def realms(users=120, seed=0):
    """Realm `N % 2` of user `uN` has topics 0-3 or 4-7, and supplies most of their posts. The rest
    are about one hobby, of topics 8-13. Topic K's hashtag is `#topicK`."""
    chance, events = random.Random(seed), []
    for user in range(users):
        for _ in range(50):
            shared = 4 * (user % 2) + chance.randrange(4)
            topic = shared if chance.random() < 0.6 else 8 + user // 2 % 6
            tags = [f"#topic{topic}"] * (chance.random() < 0.3)
            text = _text(chance, topic)
            events.append(post(len(events), f"u{user}", tags, START + len(events), text=text))
    return events
