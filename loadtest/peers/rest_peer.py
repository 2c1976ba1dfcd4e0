"""The usual way to serve a top list: FastAPI, ZREVRANGE and a response model."""

import os
import sys

import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel
from redis.asyncio import Redis

app, client = FastAPI(), Redis.from_url(os.environ["PEER_REDIS"], decode_responses=True)


class Row(BaseModel):
    rank: int
    id: str
    score: float


class Top(BaseModel):
    results: list[Row]


@app.get("/top")
async def top(k: int = 10) -> Top:
    found = await client.zrevrange("peer0", 0, k - 1, withscores=True)
    return Top(
        results=[Row(rank=rank, id=key, score=score) for rank, (key, score) in enumerate(found, 1)]
    )


uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]), access_log=False)
