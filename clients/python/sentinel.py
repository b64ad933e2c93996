"""Pushes rising numbers through the sentinel that the Go test has started, until the key "stop" exists."""

import os
import time

import redis

sentinel = redis.Sentinel([(os.environ["SERVER_HOST"], int(os.environ["SERVER_PORT"]))])
primary = sentinel.master_for("mymaster")
assert len(sentinel.discover_slaves("mymaster")) == 2
n = 1
while True:
    try:
        if primary.exists("stop"):
            break
        primary.rpush("redis-py", n)
        n += 1
    except redis.RedisError:
        pass  # the same number is tried again
    time.sleep(0.005)
