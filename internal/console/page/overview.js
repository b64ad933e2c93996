import { chart } from './chart.js';
import { badge, facts, failed, h, loading, meter, muted, notice, panel, refresh, scroller, show, table } from './dom.js';
import * as format from './format.js';
import { records, sum } from './pulse.js';

const charts = [
  { title: 'Commands per second', series: [['rate', 'All'], ['errors', 'Errors']], unit: format.compact, idle: 'Measuring…' },
  { title: 'Latency', series: [['mean', 'Mean'], ['p99', '99% within']], unit: format.micros, idle: 'No commands yet' },
  { title: 'Memory', series: [['memory', 'Used'], ['resident', 'Resident']], unit: format.bytes, base: 1024, idle: 'Measuring…' },
  { title: 'Hit rate', series: [['hitRate', 'Reads that found their key']], unit: format.percent, top: 1, idle: 'No reads yet' },
];

const tile = (label, value, detail) => h('div', { class: 'panel tile' }, muted(label), h('b', {}, value), muted(detail));

function tiles(info, now) {
  const databases = records(info, /^db(\d+)$/);
  return [
    tile('Commands', `${format.compact(now.rate)}/s`, `${format.compact(info.total_commands_processed)} in all`),
    tile('Memory', format.bytes(info.used_memory), info.maxmemory > 0 ? `of ${format.bytes(info.maxmemory)}` : 'no limit'),
    tile('Keys', format.count(sum(databases, (db) => db.keys)), `${format.count(sum(databases, (db) => db.expires))} with a TTL`),
    tile('Clients', format.count(info.connected_clients), `${format.count(info.blocked_clients)} blocked`),
    tile('Network out', `${format.bytes(now.sent)}/s`, `${format.bytes(now.received)}/s in`),
    tile('Uptime', format.seconds(info.uptime_in_seconds), format.plural(info.event_loops, 'event loop')),
  ];
}

function busiest({ commands, rate: known }) {
  if (known === undefined) return notice('No reading', 'It takes two answers from the server, a second apart.');
  const total = sum(commands, ({ rate }) => rate);
  const top = commands.toSorted((a, b) => b.rate - a.rate).slice(0, 8);
  if (top.length === 0) return notice('Quiet', 'No command has run in the last second. The console’s own are not counted.');
  return table([
    ['Command', ({ id }) => h('code', {}, id.replace('|', ' ').toUpperCase())],
    ['Share', ({ rate }) => meter(rate / total), 'wide optional'],
    ['Per second', ({ rate }) => format.count(rate), 'number'],
    ['Mean', ({ mean }) => format.micros(mean), 'number'],
  ], top);
}

function storage(info) {
  let snapshot = info.rdb_saves > 0 ? format.moment(1000 * info.rdb_last_save_time) : 'none since the start';
  if (info.rdb_last_bgsave_status !== 'ok') snapshot = badge('failed', 'bad');
  if (info.rdb_bgsave_in_progress === '1') snapshot = badge('saving', 'warn');
  let log = info.aof_enabled === '1' ? format.bytes(info.aof_current_size) : 'off';
  if (info.aof_last_write_status !== 'ok') log = badge('cannot be written', 'bad');
  return facts([
    ['Last snapshot', snapshot],
    ['Changes since', format.count(info.rdb_changes_since_last_save)],
    ['Append-only file', log],
    ['Eviction policy', info.maxmemory_policy],
    ['Evicted keys', format.count(info.evicted_keys)],
    ['Expired keys', format.count(info.expired_keys)],
    ['Peak memory', format.bytes(info.used_memory_peak)],
    ['Refused connections', format.count(info.rejected_connections)],
  ]);
}

export function overview({ pulse, signal }) {
  const [view, top, commands, server] = [h('div', {}, loading()), h('div', { class: 'tiles' }), scroller('Busiest commands'), h('div')];
  const content = h('div', { class: 'stack' }, top, h('div', { class: 'pair' },
    charts.map((options) => chart(pulse, signal, options)), panel('Busiest commands', null, commands), panel('Storage', null, server)));
  pulse.watch(signal, () => {
    if (!pulse.info || pulse.failure?.isRefusal) {
      show(view, panel('Overview', null, failed(pulse.failure)));
      return;
    }
    if (!content.isConnected) show(view, content);
    refresh(top, tiles(pulse.info, pulse.points.at(-1)));
    refresh(commands, busiest(pulse.points.at(-1)));
    refresh(server, storage(pulse.info));
  });
  return view;
}
