// One key and its value, a page at a time, and what the views of keys share.

import { ask, Failure } from './api.js';
import { badge, button, data, facts, failed, h, loading, muted, scroller, show, table } from './dom.js';
import * as format from './format.js';
import { records } from './pulse.js';

// types gives each one's label, and what its length counts.
export const types = {
  string: ['string', 'byte'], hash: ['hash', 'field'], list: ['list', 'element'], set: ['set', 'member'],
  zset: ['sorted set', 'member'], stream: ['stream', 'item'], 'MBbloom--': ['Bloom filter', 'item'],
};

export const typeBadge = ({ type }) => type && badge(types[type]?.[0] ?? type, `type-${type}`);

export const lengthOf = ({ type, length }) => (length == null ? '–' : format.plural(length, types[type][1]));

// keyLink leads to a key in the browser, unless its name is too long to send.
export const keyLink = (key, db, onclick = () => {}) =>
  (key.id == null ? data(key.name) : h('a', { href: `#keys?${new URLSearchParams({ db, key: key.id })}`, onclick }, data(key.name)));

export const field = (label, control, kind = '') => h('label', { class: `field ${kind}` }, muted(label), control);

// databaseChooser offers the first 16, and any other that has keys.
export function databaseChooser({ pulse, databases }, chosen = 0) {
  const sizes = new Map(records(pulse.info ?? {}, /^db(\d+)$/).map(({ id, keys }) => [Number(id), keys]));
  const offered = new Set([...Array(Math.min(databases, 16)).keys(), ...sizes.keys(), chosen]);
  return h('select', {}, [...offered].map((db) =>
    h('option', { value: db, selected: db === chosen }, db, sizes.has(db) && ` (${format.compact(sizes.get(db))})`)));
}

// A Pager fills an element from cursors, and remembers them so as to go back.
export class Pager {
  #cursors = [];
  #next = '';
  #loading = new AbortController();
  #back = button('Previous', () => this.#go(this.#cursors.slice(0, -1)));
  #forth = button('Next', () => this.#go([...this.#cursors, this.#next]));
  #status = h('span', { class: 'muted', role: 'status' });
  footer = h('div', { class: 'panel-foot', hidden: true }, this.#status, this.#back, this.#forth);

  // load(cursor, signal, report) resolves to { content, cursor, status }.
  constructor(body, signal, load) {
    Object.assign(this, { body, signal, load });
  }

  start() { return this.#go(['']); }

  async #go(cursors) {
    this.#loading.abort();
    this.#loading = new AbortController();
    const signal = AbortSignal.any([this.signal, this.#loading.signal]);
    let page;
    try {
      page = await this.load(cursors.at(-1), signal, (progress) => show(this.body, progress));
    } catch (failure) {
      page = { content: failed(failure) };
    }
    if (signal.aborted) return;
    [this.#cursors, this.#next] = [cursors, page.cursor];
    show(this.body, page.content).scrollTop = 0;
    const focused = document.activeElement;
    [this.#back.disabled, this.#forth.disabled] = [cursors.length === 1, !page.cursor];
    if (focused.disabled) this.body.focus({ preventScroll: true });
    this.footer.hidden = this.#back.disabled && this.#forth.disabled;
    show(this.#status, `Page ${cursors.length}`, page.status && ` · ${page.status}`);
  }
}

function contents({ columns, rows }) {
  if (!columns) return h('pre', {}, data(rows[0][0]));
  const kinds = { Index: 'number muted', Rank: 'number muted', Score: 'number', ID: 'tight', Field: 'name', Property: 'tight' };
  return table(columns.map((name, i) => [name, (row) => data(row[i]), kinds[name] ?? 'wide']), rows);
}

// inspector returns the parts of a panel that shows a key.
export function inspector(db, id, signal) {
  const [title, summary, body] = [h('h2', {}, 'Value'), h('div'), scroller('Value', loading())];
  const pager = new Pager(body, signal, async (cursor, loadSignal) => {
    const { key, value, refusal } = await ask('key', { db, key: id, cursor }, loadSignal).catch((failure) => {
      show(summary);
      throw failure;
    });
    show(title, data(key.name));
    show(summary, facts([['Type', typeBadge(key)], ['Length', lengthOf(key)], ['Memory', format.bytes(key.bytes)], ['TTL', format.ttl(key.ttl)]]));
    return refusal ? { content: failed(new Failure(403, refusal)) } : { content: contents(value), cursor: value.cursor };
  });
  pager.start();
  return [h('div', { class: 'panel-head' }, title, button('Reload', () => pager.start())), summary, body, pager.footer];
}
