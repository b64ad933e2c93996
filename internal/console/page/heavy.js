// Hot keys, from an operator's survey, and big keys, from a search that runs while this view is open.

import { ask, sleep } from './api.js';
import { badge, button, data, failed, h, live, meter, muted, notice, panel, refresh, scroller, show, table } from './dom.js';
import * as format from './format.js';
import { databaseChooser, field, keyLink, lengthOf, typeBadge } from './value.js';

const shown = 25;

// A survey does not say in which database a key is, so these are no links.
const ranking = (heading, ranked, unit) => ranked?.length > 0 && table([
  ['Key', ({ key }) => data(key.name), 'wide'],
  ['Relative', ({ amount }) => meter(amount / ranked[0].amount), 'optional'],
  [heading, ({ amount }) => unit(amount), 'number'],
], ranked);

function hotKeys(signal) {
  const state = muted();
  return panel('Hot keys', state, live('Hot keys', 'hotkeys', signal, (survey) => {
    show(state, survey && [
      `${format.seconds(survey.millis / 1000)} from ${format.moment(survey.started)}`, survey.sample > 1 && `, 1 command in ${survey.sample}`,
      ' ', survey.active ? badge('running', 'good') : badge('ended'),
    ]);
    if (!survey) {
      return notice('No survey has been run', 'A survey slows the server, so the console never starts one. From any client, run:',
        h('code', { class: 'block' }, 'HOTKEYS START METRICS 2 CPU NET DURATION 30'));
    }
    const tables = [ranking('Time', survey.micros, format.micros), ranking('Traffic', survey.bytes, format.bytes)];
    return tables.some(Boolean) ? tables : notice('No keys', 'No command has used one during the survey.');
  }));
}

function bigKeys(context) {
  const chooser = databaseChooser(context);
  const status = h('span', { class: 'muted grow', role: 'status' });
  const body = scroller('Big keys', notice('Not searched yet', 'The search measures every key of a database in small steps, and can be stopped.'));
  const toggle = button('Find big keys', () => (running ? running.abort() : search()), 'primary');
  let running = null;

  const listing = (db, largest) => table([
    ['Key', (key) => keyLink(key, db), 'wide'],
    ['Type', typeBadge, 'tight'],
    ['Length', lengthOf, 'number muted optional'],
    ['Memory', (key) => format.bytes(key.bytes), 'number'],
  ], largest);

  async function search() {
    running = new AbortController();
    const [signal, db] = [AbortSignal.any([context.signal, running.signal]), Number(chooser.value)];
    let [largest, cursor, scanned, outcome] = [[], '', 0, 'Done'];
    show(toggle, 'Stop');
    try {
      do {
        const started = performance.now();
        const step = await ask('bigkeys', { db, cursor }, signal);
        const byID = new Map([...largest, ...step.keys].map((key) => [key.id, key]));
        [largest, cursor, scanned] = [[...byID.values()].sort((a, b) => b.bytes - a.bytes).slice(0, shown), step.cursor, scanned + step.scanned];
        show(status, `Searching: ${format.plural(scanned, 'key')}`);
        refresh(body, largest.length > 0 ? listing(db, largest) : notice('No keys', 'None that this user may see has been found.'));
        if (cursor) await sleep(performance.now() - started); // so that it takes half a core at most
      } while (cursor);
    } catch (failure) {
      outcome = 'Stopped';
      if (!signal.aborted) show(body, failed(failure));
    }
    running = null;
    show(toggle, 'Find big keys');
    show(status, `${outcome}: ${format.plural(scanned, 'key')}`);
  }

  return panel('Big keys', null, h('div', { class: 'toolbar' }, field('Database', chooser), toggle, status), body);
}

export const heavy = (context) => h('div', { class: 'pair ragged' }, hotKeys(context.signal), bigKeys(context));
