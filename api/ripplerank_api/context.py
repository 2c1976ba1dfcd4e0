"""What every route is given."""

import threading
from dataclasses import dataclass, field

from anyio import CapacityLimiter
from fastapi import HTTPException

from ripplerank.gateway import Gateway
from ripplerank_api.access import Access
from ripplerank_api.reader import Reader


@dataclass(frozen=True)
class Context:
    reader: Reader
    access: Access
    gateway: Gateway | None
    stopping: threading.Event  # ends the server when it is set
    closing: threading.Event = field(default_factory=threading.Event)  # ends the event streams
    # Questions to a scorer have threads of their own, so that writes never wait for one.
    askers: CapacityLimiter = field(default_factory=lambda: CapacityLimiter(16))

    def writable(self) -> Gateway:
        if self.gateway is None:
            raise HTTPException(403, "this API only reads: start it with --kafka to let it write")
        return self.gateway
