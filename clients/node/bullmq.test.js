const assert = require('node:assert/strict');
const { once } = require('node:events');
const { test } = require('node:test');
const { FlowProducer, Queue, QueueEvents, Worker } = require('bullmq');
const { connection } = require('./server.js');

// scenario runs a test with a queue of its own, and fails it if any part of BullMQ reports an error.
function scenario(title, body) {
  test(title, { timeout: 60_000 }, async (t) => {
    const name = title.replaceAll(' ', '-');
    const errors = [];
    const own = (part) => {
      t.after(() => part.close());
      return part.on('error', (error) => errors.push(error));
    };
    await body({
      own,
      queue: own(new Queue(name, { connection })),
      events: own(new QueueEvents(name, { connection, lastEventId: '0' })),
      work: (processor, options) => own(new Worker(name, processor, { connection, ...options })),
    });
    assert.deepEqual(errors, []);
  });
}

// completions resolves to the results of a worker's next jobs.
function completions(worker, count) {
  const results = [];
  return new Promise((resolve, reject) => {
    worker.on('completed', (_, result) => results.push(result) === count && resolve(results));
    worker.on('failed', (_, error) => reject(error));
  });
}

scenario('a job wakes an idle worker', async ({ queue, events, work }) => {
  const data = { text: 'żółć "quoted"\n', nested: [1.5, null, { yes: true }] };
  const worker = work(
    async (job) => {
      await job.updateProgress(50);
      await job.log('halfway');
      return job.data;
    },
    { drainDelay: 600 }, // so that no poll finds the job
  );
  await once(worker, 'drained');
  const job = await queue.add('echo', data);
  assert.deepEqual(await job.waitUntilFinished(events), data);
  assert.equal((await queue.getJob(job.id)).progress, 50);
  assert.deepEqual(await queue.getJobLogs(job.id), { logs: ['halfway'], count: 1 });
  assert.equal((await queue.getWorkers()).length, 1);
});

scenario('delayed jobs run in order and never early', async ({ queue, work }) => {
  const timestamp = Date.now();
  await queue.addBulk([300, 100, 200, 3_600_000].map((delay) => ({ name: 'later', data: {}, opts: { delay, timestamp } })));
  const runs = await completions(work(async (job) => ({ delay: job.opts.delay, waited: Date.now() - timestamp })), 3);
  assert.deepEqual(runs.map((run) => run.delay), [100, 200, 300]);
  assert.deepEqual(runs.filter((run) => run.waited < run.delay), []);
  assert.equal(await queue.getDelayedCount(), 1);
});

scenario('jobs are retried until their attempts run out', async ({ queue, events, work }) => {
  work(async (job) => {
    if (job.attemptsMade < job.data.failures) throw new Error(`failure ${job.attemptsMade + 1}`);
    return job.attemptsMade;
  });
  const opts = { attempts: 3, backoff: { type: 'exponential', delay: 10 } };
  const flaky = await queue.add('flaky', { failures: 2 }, opts);
  assert.equal(await flaky.waitUntilFinished(events), 2);
  const doomed = await queue.add('doomed', { failures: 3 }, opts);
  await assert.rejects(doomed.waitUntilFinished(events), { message: 'failure 3' });
  assert.deepEqual(await queue.getJobCounts('completed', 'failed', 'delayed'), { completed: 1, failed: 1, delayed: 0 });
});

scenario('priorities order jobs and IDs deduplicate them', async ({ queue, work }) => {
  for (const priority of [3, 2_000_000, 1, 3]) await queue.add('ranked', {}, { priority, jobId: `rank${priority}` });
  assert.equal(await queue.getPrioritizedCount(), 3);
  assert.deepEqual(await completions(work(async (job) => job.opts.priority), 3), [1, 3, 2_000_000]);
});

scenario('a parent runs after its children', async ({ own, queue, events, work }) => {
  const node = (value, ...children) => ({ name: 'sum', queueName: queue.name, data: { value }, children });
  const { job } = await own(new FlowProducer({ connection })).add(node(1, node(20, node(300), node(4000)), node(50_000)));
  assert.equal(await job.getState(), 'waiting-children');
  work(async (job) => Object.values(await job.getChildrenValues()).reduce((a, b) => a + b, job.data.value), { concurrency: 4 });
  assert.equal(await job.waitUntilFinished(events), 54_321);
});

scenario('the job of a lost worker goes to another', async ({ queue, events, work }) => {
  const job = await queue.add('orphan', {});
  const lost = work(null, { lockDuration: 50 });
  assert.equal((await lost.getNextJob('token')).id, job.id);
  work(async () => 'rescued', { stalledInterval: 50 });
  assert.equal(await job.waitUntilFinished(events), 'rescued');
  assert.equal((await queue.getJob(job.id)).stalledCounter, 1);
});

scenario('each job of a backlog runs once', async ({ queue, events, work }) => {
  await events.close();
  const numbers = Array.from({ length: 10_000 }, (_, i) => i);
  await queue.addBulk(numbers.map((n) => ({ name: 'count', data: { n } })));
  assert.equal(await queue.getWaitingCount(), numbers.length);
  const results = await completions(work(async (job) => job.data.n, { concurrency: 100 }), numbers.length);
  assert.deepEqual(results.sort((a, b) => a - b), numbers);
  // One script removes them all, and passes thousands of arguments to a command.
  assert.equal((await queue.clean(0, 0, 'completed')).length, numbers.length);
  assert.deepEqual(await queue.getJobCounts('wait', 'active', 'completed'), { wait: 0, active: 0, completed: 0 });
});
