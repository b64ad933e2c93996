const assert = require('node:assert/strict');
const { describe, test } = require('node:test');
const { serve, visit } = require('./browser.js');
const { connection } = require('./server.js');

const markup = '<img/src=x/onerror=alert(1)><script>alert(2)</script>&amp;';

// Most of the time goes in waiting for the page's next reading.
describe('the console', { concurrency: 3, timeout: 120_000 }, () => {
  test('markup from clients stays text in every view', async (t) => {
    const { url, redis } = await serve(t, 'slowlog-log-slower-than 0');
    await redis.call('HOTKEYS', 'START', 'METRICS', 1, 'NET');
    await redis.client('SETNAME', markup);
    const writes = { string: ['SET'], list: ['RPUSH'], set: ['SADD'], hash: ['HSET', markup], zset: ['ZADD', 1], stream: ['XADD', '*', markup] };
    for (const [type, [command, ...words]] of Object.entries(writes)) await redis.call(command, type + markup, ...words, markup);
    await redis.set(Buffer.from([0xff, 0]), Buffer.from([1, 0xfe]));

    const page = await visit(t, `${url}#keys`);
    const isText = async (within) => {
      await page.sees(markup, within);
      assert.equal(await page.locator('main img, main script').count(), 0);
    };
    for (const type of Object.keys(writes)) {
      await page.follow(type + markup);
      await page.locator('.detail h2').getByText(type + markup, { exact: true }).waitFor();
      await isText('.detail .scroller');
    }
    await page.follow('"\\xff\\x00"');
    await page.reload(); // the address names the key
    await page.sees('"\\x01\\xfe"');
    for (const view of ['Slow log', 'Clients', 'Hot and big keys']) {
      await page.follow(view);
      await isText(`[aria-label="${view.replace(' and big', '')}"]`);
    }
    await page.press('Find big keys');
    await isText('[aria-label="Big keys"]');
    await page.sees('Done: 7 keys');
    await assert.rejects(page.evaluate(() => { document.body.innerHTML = '<b>'; }), /TrustedHTML/);
    page.faults.length = 0; // the browser has reported that
  });

  test('keys are found and paged by keyboard in a narrow window', async (t) => {
    const { url, redis } = await serve(t);
    await redis.mset(Array.from({ length: 500 }, (_, i) => [`k${i}`, i]).flat());
    await redis.rpush('queue', Array.from({ length: 150 }, (_, i) => `job ${i}`));
    const page = await visit(t, `${url}#keys`, { viewport: { width: 360, height: 700 }, colorScheme: 'dark' });
    await page.press('Next');
    await page.sees('Page 2');
    await page.press('Previous');
    await page.sees('Page 1');

    const search = async (pattern) => {
      await page.getByLabel('Pattern').fill(pattern);
      await page.keyboard.press('Enter');
    };
    await search('none');
    await page.sees('Nothing matches');
    await search('q*');
    await page.sees('queue');
    for (const key of ['Tab', 'Tab', 'Tab', 'Tab', 'ArrowDown', 'Enter']) await page.keyboard.press(key);
    await page.sees('150 elements');
    await page.press('Next');
    await page.sees('job 149');
    await redis.del('queue');
    await page.press('Reload');
    await page.sees('This key does not exist');

    for (const view of await page.locator('nav a').all()) {
      await view.click();
      await page.getByText('Loading…').waitFor({ state: 'detached' });
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
    }
  });

  test('charts follow the traffic, and outlast a restart', async (t) => {
    const { url, redis, start, stop } = await serve(t);
    await redis.set('k', 'v');
    const page = await visit(t, url);
    await page.sees('No reads yet');
    const traffic = setInterval(() => redis.mget('k', 'k', 'k', 'missing'), 20);
    t.after(() => clearInterval(traffic));
    await page.getByRole('img', { name: 'Hit rate: Reads that found their key 75%' }).waitFor();
    await page.getByRole('img', { name: /^Latency: Mean [\d.]+ .s, 99% within [\d.]+ .s$/ }).waitFor();
    await page.sees('MGET');
    clearInterval(traffic);
    await redis.quit();

    await stop();
    await page.sees('Disconnected');
    await start();
    await page.locator('#outage:empty').waitFor({ state: 'attached' });
    assert.doesNotMatch(await page.locator('main').innerText(), /NaN|undefined|-\d/);
  });

  test('a user signs in, sees what the rules allow, and is shut out', async (t) => {
    const { url, redis } = await serve(t);
    await redis.mset('open:a', 1, 'closed:a', 2);
    await redis.acl('SETUSER', 'ann', 'on', '>pw', '~open:*', '+@read');
    await redis.config('SET', 'requirepass', 'secret');
    const page = await visit(t, url);
    const signIn = async (password) => {
      await page.getByLabel('User').fill('ann');
      await page.getByLabel('Password').fill(password);
      await page.keyboard.press('Enter');
    };
    await signIn('wrong');
    await page.sees('The name or the password is wrong');
    await signIn('pw');
    await page.sees("User ann has no permissions to run the 'info' command");
    await page.follow('Keys');
    await page.sees('open:a');
    assert.equal(await page.getByText('closed:a').count(), 0);
    await page.press('Sign out');
    await signIn('pw');
    await page.sees('open:a');
    await redis.acl('SETUSER', 'ann', 'off');
    await page.sees('The user has been disabled');
    assert.equal(await page.getByText('open:a').count(), 0);
  });

  test('replicas and sentinels show their links', async (t) => {
    const primary = await serve(t, 'repl-diskless-sync-delay 0');
    const replica = await serve(t, `replicaof ${primary.host} ${primary.port}`);
    const page = await visit(t, `${primary.url}#topology`);
    await page.getByRole('row', { name: `${replica.host}:${replica.port} online` }).waitFor();
    await (await visit(t, `${replica.url}#topology`)).sees(`${primary.host}:${primary.port}`);

    const sentinel = await serve(t, `sentinel monitor orders ${connection.host} ${connection.port} 1`, '--sentinel');
    const other = await visit(t, sentinel.url);
    await other.getByRole('row', { name: `orders ${connection.host}:${connection.port} ok` }).waitFor();
    assert.deepEqual(await other.locator('nav a').allInnerTexts(), ['Primaries', 'Clients']);
  });

  test('a cluster shows its slots, and a replica its keys', async (t) => {
    const settings = (bus) => `cluster-enabled yes\ncluster-port ${bus}\nrepl-diskless-sync-delay 0`;
    const [first, second, replica] = [await serve(t, settings), await serve(t, settings), await serve(t, settings)];
    await first.redis.cluster('ADDSLOTSRANGE', 0, 9999);
    const page = await visit(t, `${first.url}#topology`);
    await page.sees('6,384 slots unassigned');
    await second.redis.cluster('ADDSLOTSRANGE', 10000, 16383);
    for (const node of [second, replica]) await first.redis.cluster('MEET', node.host, node.port, node.spare);
    const row = (node, rest) => page.getByRole('row', { name: new RegExp(`${node.host}:${node.port} \\w+ ${rest}`) });
    await row(replica, 'primary online').waitFor();
    await page.sees('every slot is assigned');
    await replica.redis.cluster('REPLICATE', await first.redis.cluster('MYID'));
    await row(replica, 'replica online').waitFor();
    assert.match(await row(second, 'primary online').innerText(), /10000–16383\s+6,384/);

    await first.redis.set('bar', 'in slot 5061');
    await first.redis.wait(1, 0);
    const other = await visit(t, `${replica.url}#keys`);
    await other.follow('bar');
    await other.sees('in slot 5061');
  });
});
