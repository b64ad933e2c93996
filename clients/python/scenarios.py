"""redis-py and RQ, against the server that the Go test has started."""

import os
import threading
import time
import unittest
from datetime import datetime, timedelta, timezone

import redis
from redis.cache import CacheConfig
from rq import Queue, Retry, SimpleWorker, Worker
from rq.job import JobStatus

PATIENCE = 60


class Scenario(unittest.TestCase):
    protocol = 2

    def setUp(self):
        self.redis = self.connect()
        self.redis.flushall()

    def connect(self, **options):
        client = redis.Redis(os.environ["SERVER_HOST"], int(os.environ["SERVER_PORT"]), protocol=self.protocol, **options)
        self.addCleanup(client.close)
        return client

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.005)


class RedisPy(Scenario):
    def test_a_pipeline_loads_its_scripts(self):
        add = self.redis.register_script("return redis.call('incrby', KEYS[1], ARGV[1])")
        self.redis.script_flush()
        pipeline = self.redis.pipeline().set("n", 40).hset("h", "field", b"\x00\xff")
        add(["n"], [2], pipeline)
        self.assertEqual(pipeline.hgetall("h").execute(), [True, 1, 42, {b"field": b"\x00\xff"}])

    def test_a_watched_key_that_changes_aborts(self):
        with self.redis.pipeline() as pipeline:
            pipeline.watch("k")
            self.redis.set("k", "theirs")
            pipeline.multi()
            self.assertRaises(redis.WatchError, pipeline.set("k", "ours").execute)
        self.assertEqual(self.redis.get("k"), b"theirs")

    def test_a_lock_has_one_holder(self):
        with self.redis.lock("lock", timeout=100) as lock:
            self.assertFalse(self.redis.lock("lock").acquire(blocking=False))
            lock.extend(1000)
            self.assertGreater(self.redis.ttl("lock"), 1000)
        self.assertFalse(self.redis.exists("lock"))

    def test_a_pattern_hears_messages(self):
        with self.redis.pubsub() as subscriber:
            subscriber.psubscribe("news.*")
            self.assertEqual(subscriber.get_message(timeout=PATIENCE)["type"], "psubscribe")
            self.assertEqual(self.redis.publish("news.today", "rain"), 1)
            self.assertEqual(subscriber.get_message(timeout=PATIENCE)["data"], b"rain")


class RedisPyOnResp3(RedisPy):
    protocol = 3

    def test_the_cache_is_invalidated(self):
        caching = self.connect(cache_config=CacheConfig())
        self.redis.set("k", "old")
        self.assertEqual(caching.get("k"), b"old")
        self.assertEqual(caching.get_cache().size, 1)
        self.redis.set("k", "new")
        self.wait_until(lambda: caching.get("k") == b"new")


class RQ(Scenario):
    def setUp(self):
        super().setUp()
        self.queue = Queue(connection=self.redis)

    def work(self, kind=SimpleWorker, **options):
        kind([self.queue], connection=self.redis).work(logging_level="CRITICAL", **options)

    def test_a_job_runs_after_the_one_it_depends_on(self):
        first = self.queue.enqueue("math.factorial", 5)
        second = self.queue.enqueue("math.gcd", 12, 18, depends_on=first)
        self.assertEqual(second.get_status(), JobStatus.DEFERRED)
        self.work(Worker, burst=True)
        self.assertEqual([first.return_value(), second.return_value()], [120, 6])
        self.assertEqual(self.queue.finished_job_registry.count, 2)

    def test_a_job_fails_after_its_retries(self):
        job = self.queue.enqueue("operator.truediv", 1, 0, retry=Retry(max=2))
        self.work(burst=True)
        job.refresh()
        self.assertEqual((job.get_status(), job.retries_left), (JobStatus.FAILED, 0))
        self.assertIn("ZeroDivisionError", job.latest_result().exc_string)
        self.assertEqual(self.queue.failed_job_registry.get_job_ids(), [job.id])

    def test_only_jobs_that_are_due_run(self):
        now = datetime.now(timezone.utc)
        due, later = (self.queue.enqueue_at(now + timedelta(hours=hours), "math.factorial", 3) for hours in (-1, 1))
        self.work(burst=True, with_scheduler=True)
        self.assertEqual((due.return_value(), later.get_status()), (6, JobStatus.SCHEDULED))

    def test_a_job_wakes_a_blocked_worker(self):
        def enqueue():
            self.wait_until(lambda: any("b" in client["flags"] for client in self.redis.client_list()))
            self.queue.enqueue("math.factorial", 4, job_id="awaited")

        producer = threading.Thread(target=enqueue)
        producer.start()
        self.work(max_jobs=1, max_idle_time=PATIENCE)
        producer.join()
        self.assertEqual(self.queue.fetch_job("awaited").return_value(), 24)


if __name__ == "__main__":
    unittest.main()
