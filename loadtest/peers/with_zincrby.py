"""Sorted sets in Redis: pipelined ZINCRBY, without transactions, through hiredis."""

import os

import job
import orjson
import redis

client = redis.Redis.from_url(os.environ["PEER_REDIS"])
client.delete("peer0", "peer1", "peer2")
pipeline = client.pipeline(transaction=False)
for lines in job.line_batches():
    for line in lines:
        for key, weight in job.increments(orjson.loads(line)):
            pipeline.zincrby("peer" + key[0], weight, key[1:])
    pipeline.execute()
tops = [client.zrevrange(f"peer{index}", 0, 99, withscores=True) for index in range(3)]
job.report([(key.decode(), total) for key, total in top] for top in tops)
