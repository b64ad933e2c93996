// The benchmark's load: node jobs.js JOBS AT_ONCE adds jobs and completes them, so many at a time.
const assert = require('node:assert/strict');
const { Queue, Worker } = require('bullmq');
const { connection } = require('./server.js');

async function main(jobs, atOnce) {
  const queue = new Queue('mail', { connection });
  const before = await queue.getCompletedCount();
  for (let added = 0; added < jobs; added += atOnce) {
    const job = (_, i) => ({ name: 'send', data: { to: 'someone@example.com', order: added + i }, opts: { attempts: 3 } });
    await queue.addBulk(Array.from({ length: Math.min(atOnce, jobs - added) }, job));
  }
  const worker = new Worker('mail', async (job) => job.data.order, { connection, concurrency: atOnce });
  await new Promise((resolve, reject) => {
    let completed = 0;
    worker.on('completed', () => ++completed === jobs && resolve()).on('error', reject);
  });
  assert.equal(await queue.getCompletedCount(), before + jobs);
  await Promise.all([worker.close(), queue.close()]);
}

main(...process.argv.slice(2).map(Number));
