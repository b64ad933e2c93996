// Pushes rising numbers into the cluster that the Go test has started, until the key "stop" exists:
// some directly, and some as BullMQ's jobs, which a worker pushes.
const assert = require('node:assert/strict');
const { setTimeout: sleep } = require('node:timers/promises');
const { Queue, Worker } = require('bullmq');
const { Cluster } = require('ioredis');
const { connection } = require('./server.js');

const note = (error) => console.log(error.message);
const cluster = new Cluster([connection]).on('error', note);
const push = (writer, n) => cluster.rpush(`{c}${writer}:${n % 8}`, n);

async function insist(step) {
  for (; ; await sleep(5)) {
    try {
      return await step();
    } catch (error) {
      note(error);
    }
  }
}

// count resolves to how many numbers it has written.
async function count(write) {
  let n = 0;
  for (; !(await insist(() => cluster.exists('stop'))); n++) {
    await insist(() => write(n));
    await sleep(5);
  }
  return n;
}

async function runJobs() {
  const options = { connection: cluster, prefix: '{c}' };
  const queue = new Queue('jobs', options).on('error', note);
  // A job whose reply was lost waits for its lock to lapse, and a worker rests after an error. The defaults are 30 s and 15 s.
  const haste = { lockDuration: 2000, stalledInterval: 500, maxStalledCount: 100, runRetryDelay: 100, concurrency: 4 };
  const worker = new Worker('jobs', (job) => insist(() => push('bullmq', job.data.n)), { ...options, ...haste }).on('error', note);
  // If ioredis runs out of redirections while it reports a job done, BullMQ counts that as a failed attempt.
  const added = await count((n) => queue.add('push', { n }, { jobId: `job-${n}`, attempts: 100 }));
  while (await insist(() => queue.getJobCountByTypes('waiting', 'active'))) await sleep(20);
  assert.deepEqual(await insist(() => queue.getJobCounts('completed', 'failed')), { completed: added, failed: 0 });
  await Promise.all([worker.close(), queue.close()]);
}

Promise.all([count((n) => push('ioredis', n)), runJobs()]).then(() => cluster.disconnect());
