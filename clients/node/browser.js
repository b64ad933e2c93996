// Servers with a console, and pages that look at them. The arguments are the paths of Sorrel and of Chromium.

const assert = require('node:assert/strict');
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const { mkdtemp, rm, writeFile } = require('node:fs/promises');
const net = require('node:net');
const { tmpdir } = require('node:os');
const path = require('node:path');
const { after } = require('node:test');
const { setTimeout: sleep } = require('node:timers/promises');
const Redis = require('ioredis');
const { chromium } = require('playwright-core');

const [program, executablePath] = process.argv.slice(2);
const host = '127.0.0.1';
const browser = chromium.launch({ executablePath });
after(async () => (await browser).close());

async function freePorts(count) {
  const listeners = Array.from({ length: count }, () => net.createServer().listen(0, host));
  await Promise.all(listeners.map((listener) => once(listener, 'listening')));
  const ports = listeners.map((listener) => listener.address().port);
  await Promise.all(listeners.map((listener) => once(listener.close(), 'close')));
  return ports;
}

// serve runs a server until the test ends. Its settings may be a function of a spare port.
exports.serve = async (t, settings = '', ...flags) => {
  const [[port, httpPort, spare], dir] = [await freePorts(3), await mkdtemp(path.join(tmpdir(), 'sorrel-console-'))];
  const [file, url] = [path.join(dir, 'redis.conf'), `http://${host}:${httpPort}/`];
  await writeFile(file, `bind ${host}\nport ${port}\nhttp-port ${httpPort}\n${settings.call?.(null, spare) ?? settings}\n`);
  let child, exited;
  const start = async () => {
    child = spawn(program, [file, ...flags], { cwd: dir, stdio: ['ignore', 'ignore', 'inherit'] });
    exited = once(child, 'exit');
    while (!(await fetch(`${url}readyz`).catch(() => ({}))).ok) {
      assert.equal(child.exitCode, null, 'the server has ended');
      await sleep(20);
    }
  };
  const stop = () => child.kill('SIGKILL') && exited;
  const redis = new Redis({ host, port, lazyConnect: true, retryStrategy: null });
  t.after(async () => {
    redis.disconnect();
    await stop();
    await rm(dir, { recursive: true });
  });
  await start();
  return { host, port, spare, url, redis, start, stop };
};

// visit opens a page, and fails the test if that throws, breaks its policy, opens a dialog or asks another origin.
exports.visit = async (t, url, options = {}) => {
  const page = await (await browser).newPage(options);
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.stack));
  page.on('dialog', (dialog) => faults.push(dialog.message()));
  page.on('request', (request) => request.url().startsWith(new URL(url).origin) || faults.push(request.url()));
  page.on('console', (message) => message.text().startsWith('Failed to load resource') || faults.push(message.text()));
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return Object.assign(page, {
    faults,
    sees: (text, within = 'body') => page.locator(within).getByText(text).first().waitFor(),
    follow: (name) => page.getByRole('link', { name, exact: true }).click(),
    press: (name) => page.getByRole('button', { name, exact: true }).click(),
  });
};
