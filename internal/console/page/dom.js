// Building blocks. Strings only ever become text nodes and attribute values.

import { ask, repeat } from './api.js';
import * as format from './format.js';

const present = (children) => children.flat(Infinity).filter((child) => child != null && child !== false);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) element.addEventListener(name.slice(2), value);
    else if (name === 'style') Object.assign(element.style, value); // the policy forbids the attribute
    else if (value != null && value !== false) element.setAttribute(name, value === true ? '' : value);
  }
  return show(element, children);
}

export const h = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

// show replaces an element's children.
export function show(element, ...children) {
  element.replaceChildren(...present(children));
  return element;
}

export const button = (label, onclick, kind) => h('button', { type: 'button', class: kind, onclick }, label);

export const badge = (label, tone = '') => h('span', { class: `badge ${tone}` }, label);

export const muted = (...children) => h('span', { class: 'muted' }, children);

export const panel = (title, aside, ...body) =>
  h('section', { class: 'panel' }, h('div', { class: 'panel-head' }, h('h2', {}, title), aside), body);

export const notice = (title, ...detail) => h('div', { class: 'notice' }, h('strong', {}, title), h('p', {}, detail));

export const loading = () => h('div', { class: 'notice' }, 'Loading…');

export function failed(failure) {
  const title = { 0: 'Disconnected', 403: 'Not permitted', 404: 'Not found' }[failure.status] ?? 'That did not work';
  return h('div', { class: `notice ${failure.isRefusal ? '' : 'error'}`, role: 'status' },
    h('strong', {}, title), h('p', {}, format.sentence(failure.message)));
}

// data shows bytes from the server, in the form that it has given them.
export const data = ({ text, quoted, size }) => h('span', { class: quoted ? 'data quoted' : 'data' },
  text, size && muted(` … ${format.bytes(size)} in all`));

// table takes each column as [heading, cell(row), class].
export const table = (columns, rows) => h('table', {},
  h('thead', {}, h('tr', {}, columns.map(([heading, , kind]) => h('th', { scope: 'col', class: kind }, heading)))),
  h('tbody', {}, rows.map((row) => h('tr', {}, columns.map(([, cell, kind]) => h('td', { class: kind }, cell(row)))))));

export const scroller = (label, ...children) => h('div', { class: 'scroller', tabindex: 0, role: 'group', 'aria-label': label }, children);

export const facts = (pairs) => h('dl', { class: 'facts' },
  pairs.filter(([, value]) => value != null).map(([name, value]) => h('div', {}, h('dt', {}, name), h('dd', {}, value))));

export const meter = (share) => h('span', { class: 'meter' }, h('span', { style: { width: `${100 * share}%` } }));

// refresh is show for content that changes under the reader. It keeps a selection, and the focus on a link.
export function refresh(element, ...children) {
  const selection = getSelection();
  if (!selection.isCollapsed && element.contains(selection.anchorNode)) return;
  const focused = element.contains(document.activeElement) && document.activeElement.href;
  show(element, children);
  if (focused) [...element.querySelectorAll('a')].find((link) => link.href === focused)?.focus({ preventScroll: true });
}

// live returns an element that shows a query's latest answer.
export function live(label, query, signal, render) {
  const element = scroller(label, loading());
  repeat(2000, signal, async () => {
    try {
      refresh(element, render(await ask(query, {}, signal)));
    } catch (failure) {
      if (!signal.aborted) show(element, failed(failure));
    }
  });
  return element;
}
