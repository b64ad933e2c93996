// The key browser.

import { ask } from './api.js';
import { h, loading, notice, scroller, show, table } from './dom.js';
import * as format from './format.js';
import { databaseChooser, field, inspector, keyLink, Pager, typeBadge, types } from './value.js';

export function keys(context) {
  const { signal, parameters } = context;
  const db = databaseChooser(context, Number(parameters.get('db')) || 0);
  const match = h('input', { type: 'search', placeholder: 'user:*', spellcheck: 'false', autocomplete: 'off', autocapitalize: 'off' });
  const type = h('select', {}, h('option', { value: '' }, 'any'), Object.entries(types).map(([value, [label]]) => h('option', { value }, label)));
  const list = scroller('Keys', loading());
  const detail = h('section', { class: 'panel detail' }, notice('No key chosen', 'Choose one to see its value.'));
  let filter;
  let inspecting = new AbortController();

  function inspect(inDB, id) {
    inspecting.abort();
    inspecting = new AbortController();
    show(detail, inspector(inDB, id, AbortSignal.any([signal, inspecting.signal])));
    requestAnimationFrame(() => detail.scrollIntoView({ block: 'nearest' })); // in a narrow window it is below the list
  }

  const opener = (inDB, key) => (event) => {
    if (event.ctrlKey || event.metaKey) return; // the browser opens a tab
    event.preventDefault();
    list.querySelector('[aria-current]')?.removeAttribute('aria-current');
    event.currentTarget.setAttribute('aria-current', 'true');
    history.replaceState(null, '', event.currentTarget.href);
    inspect(inDB, key.id);
  };

  const pager = new Pager(list, signal, async (from, loadSignal, report) => {
    const asked = filter;
    let page = await ask('keys', { ...asked, cursor: from }, loadSignal);
    while (page.keys.length === 0 && page.cursor) {
      report(notice('Searching…', 'Nothing has matched so far.'));
      page = await ask('keys', { ...asked, cursor: page.cursor }, loadSignal);
    }
    if (page.keys.length === 0) {
      const reason = asked.match || asked.type ? 'Nothing matches. A pattern must fit the whole name, as *part* does.' : 'This database has none that this user may see.';
      return { content: from ? notice('No more keys') : notice('No keys', reason) };
    }
    const content = table([
      ['Key', (key) => keyLink(key, asked.db, opener(asked.db, key)), 'wide'],
      ['Type', typeBadge, 'tight'],
      ['Memory', (key) => format.bytes(key.bytes), 'number optional'],
      ['TTL', (key) => format.ttl(key.ttl), 'number muted optional'],
    ], page.keys.toSorted((a, b) => a.name.text.localeCompare(b.name.text, 'en', { numeric: true })));
    return { content, cursor: page.cursor, status: format.plural(page.keys.length, 'key') };
  });

  function search(event) {
    event?.preventDefault();
    filter = { db: Number(db.value), match: match.value, type: type.value };
    pager.start();
  }
  for (const chooser of [db, type]) chooser.addEventListener('change', search);

  list.addEventListener('keydown', (event) => {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    const links = [...list.querySelectorAll('a')];
    const next = step && links[links.indexOf(document.activeElement) + step];
    if (!next) return;
    event.preventDefault();
    next.focus();
  });

  search();
  if (parameters.has('key')) inspect(filter.db, parameters.get('key'));
  const form = h('form', { class: 'toolbar', role: 'search', onsubmit: search },
    field('Pattern', match, 'grow'), field('Type', type), field('Database', db), h('button', { class: 'primary' }, 'Search'));
  return h('div', { class: 'pair browser' }, h('section', { class: 'panel' }, form, list, pager.footer), detail);
}
