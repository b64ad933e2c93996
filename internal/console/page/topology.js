// Replication, a cluster's slots, and what a sentinel monitors.

import { badge, facts, failed, h, live, loading, muted, notice, panel, refresh, scroller, show, svg, table } from './dom.js';
import * as format from './format.js';
import { records, sum } from './pulse.js';

const slots = 16384;
const colours = 8;

const health = (state, good) => badge(state, state === good ? 'good' : 'bad');

function link(info) {
  if (info.role !== 'slave') return [];
  return [
    ['Primary', format.address(info.master_host, info.master_port)],
    ['Link', info.master_sync_in_progress === '1' ? badge('syncing', 'warn') : health(info.master_link_status, 'up')],
    ['Last heard', info.master_last_io_seconds_ago >= 0 ? `${format.seconds(info.master_last_io_seconds_ago)} ago` : null],
    ['Last error', info.master_link_error || null],
  ];
}

function replication(info) {
  const replicas = records(info, /^slave(\d+)$/);
  const stages = { wait_bgsave: 'waiting', send_bulk: 'syncing' };
  return [
    facts([
      ['Role', format.role(info.role)], ...link(info),
      ['Offset', format.count(info.master_repl_offset)],
      ['Backlog', format.bytes(info.repl_backlog_histlen)],
      ['Full syncs served', format.count(info.sync_full)],
    ]),
    replicas.length === 0 ? notice('No replicas', 'No server replicates this one.') : table([
      ['Replica', (r) => format.address(r.ip, r.port), 'wide'],
      ['State', (r) => (r.state === 'online' ? badge('online', 'good') : badge(stages[r.state], 'warn')), 'tight'],
      ['Behind by', (r) => format.bytes(Math.max(0, info.master_repl_offset - r.offset)), 'number'],
      ['Last acknowledged', (r) => `${format.seconds(r.lag)} ago`, 'number'],
    ], replicas),
  ];
}

function monitored(info) {
  const names = records(info, /^master(\d+)$/);
  if (names.length === 0) return notice('Nothing is monitored', 'Add a primary with ', h('code', {}, 'SENTINEL MONITOR'), '.');
  return table([
    ['Name', (m) => m.name, 'wide'],
    ['Primary', (m) => m.address, 'tight'],
    ['State', (m) => health({ sdown: 'seems down', odown: 'down' }[m.status] ?? m.status, 'ok'), 'tight'],
    ['Replicas', (m) => m.slaves, 'number'],
    ['Sentinels', (m) => m.sentinels, 'number'],
  ], names);
}

function slotMap(reported) {
  const shards = reported.map(({ slots: bounds, nodes }) => {
    const ranges = bounds.flatMap((first, i) => (i % 2 === 0 ? [[Number(first), Number(bounds[i + 1])]] : []));
    return { ranges, size: sum(ranges, ([first, last]) => last - first + 1), nodes: nodes.toSorted((a, b) => a.role.localeCompare(b.role)) };
  }).sort((a, b) => (a.ranges[0]?.[0] ?? slots) - (b.ranges[0]?.[0] ?? slots));
  shards.forEach((shard, i) => { shard.colour = `shard-${i % colours}`; });
  const address = (node) => format.address(node.hostname || node.ip || node.endpoint, node.port ?? node['tls-port']);
  const describe = (ranges) => ranges.slice(0, 4).map(([first, last]) => (first === last ? first : `${first}–${last}`)).join(', ')
    + (ranges.length > 4 ? ` and ${ranges.length - 4} more` : '');
  const unassigned = slots - sum(shards, (shard) => shard.size);
  const coverage = unassigned > 0 ? badge(`${format.plural(unassigned, 'slot')} unassigned`, 'bad') : 'every slot is assigned';

  return [
    h('div', { class: 'slots' },
      svg('svg', { viewBox: `0 0 ${slots} 1`, preserveAspectRatio: 'none', role: 'img', 'aria-label': 'The slots by shard' },
        shards.map(({ ranges, colour, nodes }) => ranges.map(([first, last]) =>
          svg('rect', { class: colour, x: first, width: last - first + 1, height: 1 }, svg('title', {}, `${first}–${last}: ${address(nodes[0])}`))))),
      h('div', { class: 'muted' }, h('span', {}, '0'), h('span', {}, coverage), h('span', {}, slots - 1))),
    table([
      ['Slots', ({ shard }) => shard && [h('i', { class: `swatch ${shard.colour}` }), shard.size > 0 ? describe(shard.ranges) : 'none'], 'tight'],
      ['Count', ({ shard }) => shard && format.count(shard.size), 'number'],
      ['Node', ({ node }) => [address(node), ' ', muted(h('code', {}, node.id.slice(0, 8)))], 'wide'],
      ['Role', ({ node }) => format.role(node.role), 'tight'],
      ['Health', ({ node }) => (node.health === 'loading' ? badge('loading', 'warn') : health(node.health, 'online')), 'tight'],
      ['Offset', ({ node }) => format.count(node['replication-offset']), 'number'],
    ], shards.flatMap((shard) => shard.nodes.map((node, i) => ({ node, shard: i === 0 && shard })))),
  ];
}

export function topology({ pulse, signal }) {
  const title = pulse.isSentinel ? 'Monitored primaries' : 'Replication';
  const body = scroller(title, loading());
  const view = h('div', { class: 'stack' }, panel(title, null, body));
  let map;
  pulse.watch(signal, () => {
    if (pulse.failure) {
      show(body, failed(pulse.failure));
      return;
    }
    refresh(body, pulse.isSentinel ? monitored(pulse.info) : replication(pulse.info));
    if (pulse.info.cluster_enabled === '1' && !map) {
      map = panel('Slot map', null, live('Slot map', 'shards', signal, slotMap));
      view.prepend(map);
    }
  });
  return view;
}
