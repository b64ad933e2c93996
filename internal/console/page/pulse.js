// The server's counters, read every second whichever view is open, and the rates between readings.

import { ask, repeat } from './api.js';

export const span = 300_000;

// records returns the fields of INFO whose names fit a pattern, each with the pattern's group as its id.
export const records = (info, pattern) => Object.entries(info).flatMap(([name, value]) => {
  const id = name.match(pattern)?.[1];
  return id === undefined ? [] : [{ ...Object.fromEntries(value.split(',').map((part) => part.split('='))), id }];
});

export const sum = (list, amount) => list.reduce((total, item) => total + Number(amount(item)), 0);

const ratio = (part, whole) => (whole > 0 ? part / whole : null);

// percentile returns the bound within which a share of the calls between two histograms ended.
function percentile(share, before, after) {
  if (!before || !after) return null;
  const bars = Object.keys(after).map((bound) => [Number(bound), after[bound] - (before[bound] ?? 0)]).sort(([a], [b]) => a - b);
  let left = share * sum(bars, ([, calls]) => calls);
  return left > 0 ? bars.find(([, calls]) => (left -= calls) <= 0)[0] : null;
}

function measure(before, after) {
  const { info } = after;
  const point = { at: after.at, memory: Number(info.used_memory), resident: Number(info.used_memory_rss), commands: [] };
  const grown = (field) => info[field] - before.info[field];
  const seconds = before && grown('server_time_usec') / 1e6;
  // A restart or CONFIG RESETSTAT sets the counters back.
  if (!(seconds > 0) || info.run_id !== before.info.run_id || grown('total_commands_processed') < 0) return point;

  const earlier = new Map(records(before.info, /^cmdstat_(.+)/).map((stat) => [stat.id, stat]));
  const commands = records(info, /^cmdstat_(.+)/).map(({ id, calls, usec }) => (
    { id, calls: calls - (earlier.get(id)?.calls ?? 0), usec: usec - (earlier.get(id)?.usec ?? 0) })).filter(({ calls }) => calls > 0);
  return {
    ...point,
    rate: grown('total_commands_processed') / seconds,
    errors: grown('total_error_replies') / seconds,
    received: grown('total_net_input_bytes') / seconds,
    sent: grown('total_net_output_bytes') / seconds,
    hitRate: ratio(grown('keyspace_hits'), grown('keyspace_hits') + grown('keyspace_misses')),
    mean: ratio(sum(commands, (c) => c.usec), sum(commands, (c) => c.calls)),
    p99: percentile(0.99, before.histogram, after.histogram),
    commands: commands.map(({ id, calls, usec }) => ({ id, rate: calls / seconds, mean: usec / calls })),
  };
}

// A Pulse has the event "beat" after each attempt to read the server.
export class Pulse extends EventTarget {
  info = null; // the latest that was read
  failure = null; // of the latest attempt
  points = [];
  #reading = null;

  constructor(signal) {
    super();
    repeat(1000, signal, () => this.#beat(signal));
  }

  get isSentinel() { return this.info?.redis_mode === 'sentinel'; }

  // watch calls a function after each beat, and now if there has been one.
  watch(signal, listener) {
    this.addEventListener('beat', listener, { signal });
    if (this.info || this.failure) listener();
  }

  async #beat(signal) {
    try {
      const info = await ask('info', {}, signal);
      const histogram = await ask('latency', {}, signal).catch(() => null); // the mean is shown alone
      const reading = { at: Date.now(), info, histogram };
      this.points = [...this.points.filter(({ at }) => at > reading.at - span), measure(this.#reading, reading)];
      [this.#reading, this.info, this.failure] = [reading, info, null];
    } catch (failure) {
      if (this.#reading) this.points.push({ at: Date.now(), commands: [] }); // a gap in the charts
      [this.#reading, this.failure] = [null, failure];
    }
    if (!signal.aborted) this.dispatchEvent(new Event('beat'));
  }
}
