"""The little of each post's text that a board keeps, to show as an example."""

import pyarrow.compute as pc

from ripplerank.events.batch import SCHEMA, Events

EXCERPT_LENGTH = 280

_TEXT = SCHEMA.get_field_index("text")


def with_excerpts(events: Events) -> Events:
    """Text is cut short, and dropped from events that have no item of their own."""
    text = events[_TEXT]
    if text.null_count == len(text):
        return events
    has_items = pc.greater(pc.list_value_length(events["items"]), 0)
    excerpts = pc.utf8_slice_codeunits(pc.if_else(has_items, text, None), 0, EXCERPT_LENGTH)
    return events.set_column(_TEXT, SCHEMA.field(_TEXT), excerpts)
