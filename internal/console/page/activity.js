// The slow log and the list of clients.

import { badge, data, h, live, muted, notice, panel, show, table } from './dom.js';
import * as format from './format.js';

export const slowlog = ({ signal }) => panel('Slow log', muted('Newest first'), live('Slow log', 'slowlog', signal, (entries) => {
  if (entries.length === 0) {
    return notice('No slow commands', 'None has taken as long as ', h('code', {}, 'slowlog-log-slower-than'), '.');
  }
  return table([
    ['When', ({ time }) => format.moment(1000 * time), 'tight'],
    ['Took', ({ micros }) => format.micros(micros), 'number'],
    ['Command', ({ words }) => h('code', { class: 'words' }, words.map((word) => [data(word), ' '])), 'wide'],
    ['Client', ({ addr, name }) => [addr, ' ', muted(name)], 'tight'],
  ], entries);
}));

const states = { S: 'replica', M: 'primary', O: 'monitor', P: 'subscriber', x: 'in MULTI', b: 'blocked', t: 'tracking' };

export function clients({ signal }) {
  const summary = muted();
  return panel('Clients', summary, live('Clients', 'clients', signal, ({ clients: listed, total, clipped }) => {
    show(summary, listed.length < total ? `The busiest ${listed.length} of ${clipped ? 'the oldest ' : ''}${format.count(total)}` : `${total} connected`);
    if (total === 0) return notice('No clients', 'Nothing is connected. The console itself does not count.');
    return table([
      ['ID', (c) => c.id, 'number'],
      ['Address', (c) => c.addr, 'tight'],
      ['Name', (c) => [c.name && data({ text: c.name }), ' ', muted(c['lib-name']), [...c.flags].map((flag) => states[flag] && [' ', badge(states[flag])])], 'wide'],
      ['User', (c) => c.user, 'tight'],
      ['DB', (c) => c.db, 'number'],
      ['Last command', (c) => (c.cmd === 'NULL' ? '–' : h('code', {}, c.cmd.replace('|', ' ').toUpperCase())), 'tight'],
      ['Commands', (c) => format.count(c['tot-cmds']), 'number'],
      ['Memory', (c) => format.bytes(c['tot-mem']), 'number'],
      ['Idle', (c) => format.seconds(c.idle), 'number'],
      ['Age', (c) => format.seconds(c.age), 'number'],
    ], listed);
  }));
}
