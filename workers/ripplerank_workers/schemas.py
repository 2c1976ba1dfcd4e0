"""JSON Schemas and the AsyncAPI document of the topics, made from the records' own types."""

import inspect
from importlib import metadata
from typing import Any

import msgspec

from ripplerank_workers.records import TOPICS


def documents() -> dict[str, Any]:
    """By file name."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    found = {
        f"{role}.schema.json": dialect | msgspec.json.schema(form) for role, form in TOPICS.items()
    }
    return found | {"asyncapi.json": _asyncapi()}


def _asyncapi() -> dict[str, Any]:
    payloads, schemas = msgspec.json.schema_components(
        TOPICS.values(), ref_template="#/components/schemas/{name}"
    )
    channels = {
        role: {
            "address": f"{{prefix}}.{role}",
            "description": inspect.getdoc(form),
            "parameters": {"prefix": {"default": "ripplerank"}},
            "messages": {
                form.__name__: {
                    "payload": payload,
                    "bindings": {"kafka": {"key": {"type": "string"}}},
                }
            },
        }
        for (role, form), payload in zip(TOPICS.items(), payloads, strict=True)
    }
    return {
        "asyncapi": "3.0.0",
        "info": {
            "title": "ripplerank score topics",
            "version": metadata.version("ripplerank"),
            "description": "Compacted topics. Read them with isolation.level=read_committed.",
        },
        "defaultContentType": "application/json",
        "channels": channels,
        "operations": {
            f"send-{role}": {"action": "send", "channel": {"$ref": f"#/channels/{role}"}}
            for role in TOPICS
        },
        "components": {"schemas": schemas},
    }
