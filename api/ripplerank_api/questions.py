"""Asking a board's scorer, through the store, what its snapshot does not hold."""

import secrets

import msgspec
from fastapi import HTTPException

from ripplerank.entities import Question, question_box
from ripplerank_api.context import Context
from ripplerank_api.reader import View

_PATIENCE_SECONDS = 10


def ask(context: Context, view: View, question: Question) -> bytes:
    """Blocks: call it in one of `context.askers`."""
    if view.stale_seconds is None:
        store = context.reader.store
        asked = msgspec.structs.replace(question, reply_to=f"answer:{secrets.token_hex(12)}")
        store.send(question_box(view.spec.name), msgspec.json.encode(asked))
        if answer := store.receive(asked.reply_to, _PATIENCE_SECONDS):
            return answer
    raise HTTPException(503, f"the scorer of board {view.spec.name} is not answering")
