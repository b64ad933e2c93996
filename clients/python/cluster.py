"""Pushes rising numbers into the cluster that the Go test has started, until the key "stop" exists."""

import os
import time

import redis

cluster = redis.RedisCluster(os.environ["SERVER_HOST"], int(os.environ["SERVER_PORT"]))
n = 0
while True:
    try:
        if cluster.exists("stop"):
            break
        cluster.rpush(f"{{c}}redis-py:{n % 8}", n)
        n += 1
    except (redis.RedisError, redis.exceptions.RedisClusterException) as error:
        print(repr(error), flush=True)  # the same number is tried again
    time.sleep(0.005)
