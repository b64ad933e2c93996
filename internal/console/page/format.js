// Figures as people read them. One that is not known is a dash.

const known = (format) => (n) => (n == null || Number.isNaN(Number(n)) ? '–' : format(Number(n)));

const whole = new Intl.NumberFormat('en', { maximumFractionDigits: 0 });
const rounded = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });
const short = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

const scaled = (base, units) => known((n) => {
  let at = 0;
  for (; n >= base && at < units.length - 1; at++) n /= base;
  return `${rounded.format(n)} ${units[at]}`;
});

export const count = known(whole.format);
export const compact = known(short.format);
export const percent = known((share) => `${rounded.format(100 * share)}%`);
export const bytes = scaled(1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB']);
export const micros = scaled(1000, ['µs', 'ms', 's']);

export const seconds = known((n) => {
  const parts = [[n / 86400, 'd'], [n / 3600 % 24, 'h'], [n / 60 % 60, 'min'], [n % 60, 's']].map(([amount, unit]) => [Math.floor(amount), unit]);
  const first = parts.findIndex(([amount]) => amount > 0);
  return first < 0 ? '0 s' : parts.slice(first, first + 2).filter(([amount]) => amount > 0).map((part) => part.join(' ')).join(' ');
});

export const ttl = known((millis) => (millis < 0 ? 'none' : seconds(Math.ceil(millis / 1000))));

export const clock = (millis) => new Date(millis).toLocaleTimeString('en-GB');

export const moment = (millis) => `${new Date(millis).toLocaleDateString('en-GB', { day: 'numeric', month: 'short' })}, ${clock(millis)}`;

export const plural = (n, noun) => `${count(n)} ${noun}${Number(n) === 1 ? '' : 's'}`;

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1) + (text.endsWith('.') ? '' : '.');

export const address = (host, port) => (host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`);

export const role = (name) => ({ master: 'primary', slave: 'replica' })[name] ?? name;
