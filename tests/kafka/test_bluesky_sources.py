"""`serve --bluesky` and `publish --bluesky`, against a local Jetstream server."""

import pytest

from ripplerank import times
from tests import jetstream
from tests.streams import by_id
from tests.support.processes import RIPPLERANK, Process, eventually


def frames(first, end):
    """Reposts of one post, a millisecond apart and in one step, with the post among them."""
    start = (times.now() // times.HOUR - 2) * times.HOUR
    of = jetstream.uri("ann", 0)
    return [
        jetstream.post("ann", 0, start + 5000)
        if n == 5
        else jetstream.repost(f"fan{n}", n, start + n * 1000, of)
        for n in range(first, end)
    ]


def counts(api, reposts):
    eventually(lambda: by_id(api.lists("count"))["viral_users"] == {"did:plc:ann": reposts})


@pytest.mark.parametrize("version", [1, 2])
def test_serve_resumes_from_the_cursor_stored_with_its_state(serve, version):
    with jetstream.Jetstream(frames(0, 50)) as server:
        arguments = ("--bluesky", "--bluesky-url", server.url(version), "--half-life", "none")
        service = serve(*arguments)
        counts(service, 49)
        service.kill()
        server.events += frames(50, 80)
        server.tip = 81  # without its cursor it would miss these
        counts(serve(*arguments), 79)


def test_publish_resumes_from_the_cursor_in_kafka(stack):
    stack.worker("--half-life", "none")
    api = stack.api()
    with jetstream.Jetstream(frames(0, 50)) as server:
        command = [
            *RIPPLERANK,
            "publish",
            "--bluesky",
            "--bluesky-url",
            server.url(),
            *stack.kafka_flags,
        ]
        with Process(command, stack.folder / "publish.log") as relay:
            counts(api, 49)
            assert relay.stop() == 0
            server.events += frames(50, 80)
            server.tip = 81
            relay.start()
            counts(api, 79)
