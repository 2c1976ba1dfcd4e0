"""Who may do what: the rules on addresses, tokens and origins."""

import ipaddress
import re
import secrets
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

from fastapi import HTTPException, Request

from ripplerank.errors import InputError

# "susceptible" is reading about people who are easy to influence. The read token allows it.
Right = Literal["read", "susceptible", "write", "admin"]

# For OpenAPI: give it to a route as `openapi_extra`.
BEARER: dict[str, list[dict[str, list[str]]]] = {"security": [{"token": []}, {}]}


@lru_cache(64)
def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


@dataclass(frozen=True)
class Access:
    host: str = "127.0.0.1"  # the address that the service listens on
    read_token: str | None = field(default=None, repr=False)
    write_token: str | None = field(default=None, repr=False)
    admin_token: str | None = field(default=None, repr=False)
    public_read: bool = False
    public_susceptible: bool = False
    cors_origins: tuple[str, ...] = ()  # whose pages may read

    def __post_init__(self) -> None:
        for origin in self.cors_origins:
            if not re.fullmatch(r"\*|https?://[^/\sA-Z*]+", origin):
                raise InputError(
                    f"{origin!r} is not an origin: write it like https://example.org:3000, or *"
                )
        if not (is_loopback(self.host) or self._has_tokens or self.public_read):
            raise InputError(
                f"listening on {self.host} needs --read-token, --write-token or --admin-token, "
                "or --public-read to let anyone read the viral lists"
            )

    @property
    def _has_tokens(self) -> bool:
        return bool(self.read_token or self.write_token or self.admin_token)

    def allows(self, request: Request, right: Right) -> bool:
        reads = right in ("read", "susceptible")
        if reads and self.public_read and (right == "read" or self.public_susceptible):
            return True
        own = self.read_token if reads else self.write_token if right == "write" else None
        scheme, _, shown = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and any(
            token and secrets.compare_digest(shown.strip().encode("latin-1"), token.encode())
            for token in (own, self.admin_token)
        ):
            return True
        guarded = self.read_token if reads else self._has_tokens
        return not guarded and self._is_local(request)

    def _is_local(self, request: Request) -> bool:
        """A page that has pointed its own name at 127.0.0.1 still sends that name as the Host,
        and a proxy that lets the world in says whom it forwards for."""
        headers = request.headers
        name = headers.get("host", "")
        name = name[1:].partition("]")[0] if name.startswith("[") else name.partition(":")[0]
        forwarded = "x-forwarded-for" in headers or "forwarded" in headers
        # With `*`, any page on the web could otherwise read as the person whose browser it is in.
        stranger = "*" in self.cors_origins and _is_cross_origin(request)
        return is_loopback(self.host) and is_loopback(name) and not (forwarded or stranger)

    def require(self, request: Request, right: Right) -> None:
        if right in ("write", "admin") and request.method != "GET" and _is_cross_origin(request):
            raise HTTPException(403, "a page on another origin may not write")
        if not self.allows(request, right):
            token = "read" if right == "susceptible" else right
            detail = f"this needs the {token} token, as `Authorization: Bearer TOKEN`"
            if "authorization" in request.headers:
                raise HTTPException(403, detail)
            raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})


def _is_cross_origin(request: Request) -> bool:
    headers = request.headers
    if "sec-fetch-site" in headers:
        return headers["sec-fetch-site"] not in ("same-origin", "none")
    return "origin" in headers and headers["origin"].partition("://")[2] != headers.get("host")
