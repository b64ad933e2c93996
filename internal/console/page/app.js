// The frame: signing in, choosing a view by the address's fragment, and saying when the server is away.

import { clients, slowlog } from './activity.js';
import { ask, hasToken, session, signIn, signOut, sleep } from './api.js';
import { badge, button, failed, h, muted, show } from './dom.js';
import * as format from './format.js';
import { heavy } from './heavy.js';
import { keys } from './keys.js';
import { overview } from './overview.js';
import { Pulse } from './pulse.js';
import { topology } from './topology.js';
import { field } from './value.js';

const nodeViews = [
  ['overview', 'Overview', overview], ['keys', 'Keys', keys], ['heavy', 'Hot and big keys', heavy],
  ['slowlog', 'Slow log', slowlog], ['clients', 'Clients', clients], ['topology', 'Topology', topology],
];
const sentinelViews = [['topology', 'Primaries', topology], ['clients', 'Clients', clients]];

const [main, nav, identity, account, outage] = ['main', 'nav', '#identity', '#account', '#outage'].map((name) => document.querySelector(name));

let stage = new AbortController();

// clear ends all that is on the page, and returns the signal of what follows.
function clear() {
  stage.abort();
  stage = new AbortController();
  for (const part of [main, nav, identity, account, outage]) show(part);
  document.body.classList.remove('away');
  return stage.signal;
}

function askToSignIn(reason, mayCancel) {
  clear();
  document.title = 'Sign in · Sorrel';
  const user = h('input', { name: 'username', placeholder: 'default', autocomplete: 'username', autocapitalize: 'off', spellcheck: 'false' });
  const password = h('input', { name: 'password', type: 'password', autocomplete: 'current-password' });
  const problem = h('p', { class: 'problem', role: 'alert' }, reason && format.sentence(reason));
  async function onsubmit(event) {
    event.preventDefault();
    try {
      await signIn(user.value, password.value);
      start();
    } catch (failure) {
      show(problem, format.sentence(failure.message));
      password.select();
    }
  }
  show(main, h('form', { class: 'panel sign-in', onsubmit },
    h('h1', {}, 'Sign in'), muted('Use one of the server’s ACL users. The console shows what that user may read, and changes nothing.'),
    field('User', user), field('Password', password), problem, h('button', { class: 'primary' }, 'Sign in'), mayCancel && button('Cancel', start)));
  user.focus();
}

function showHealth({ info, failure, isSentinel }) {
  const isAway = Boolean(failure) && !failure.isRefusal;
  const warning = isAway ? `${failure.status === 0 ? 'Disconnected. ' : ''}${format.sentence(failure.message)} Trying again…` : '';
  if (outage.textContent !== warning) show(outage, warning || null); // a screen reader would repeat it
  document.body.classList.toggle('away', isAway);
  show(identity, info && [
    badge(isSentinel ? 'sentinel' : format.role(info.role)), info.cluster_enabled === '1' && badge('cluster'),
    muted(`${info.sorrel_version}${info.tcp_port > 0 ? ` · port ${info.tcp_port}` : ''}`),
  ]);
}

function open({ user, databases }, signal) {
  const pulse = new Pulse(signal);
  let viewing = new AbortController();
  function route() {
    viewing.abort();
    viewing = new AbortController();
    const views = pulse.isSentinel ? sentinelViews : nodeViews;
    const [wanted, search] = location.hash.slice(1).split('?');
    const [name, title, view] = views.find(([id]) => id === wanted) ?? views[0];
    if (nav.children.length !== views.length) show(nav, views.map(([id, label]) => h('a', { href: `#${id}` }, label)));
    for (const link of nav.children) link.ariaCurrent = link.hash === `#${name}` ? 'page' : null;
    document.title = `${title} · Sorrel`;
    show(main, view({ pulse, databases, parameters: new URLSearchParams(search), signal: AbortSignal.any([signal, viewing.signal]) }));
  }

  show(account, muted('Read-only as ', h('b', {}, user)),
    hasToken() ? button('Sign out', () => signOut().then(start)) : button('Sign in', () => askToSignIn('', true)));
  pulse.watch(signal, () => showHealth(pulse));
  // The first reading says what kind of server this is.
  pulse.addEventListener('beat', () => {
    route();
    addEventListener('hashchange', route, { signal });
  }, { once: true, signal });
}

async function start() {
  const signal = clear();
  while (!signal.aborted) {
    try {
      open(await ask('whoami', {}, signal), signal);
      return;
    } catch (failure) {
      if (!signal.aborted) show(main, failed(failure));
      await sleep(2000);
    }
  }
}

session.addEventListener('ended', ({ detail }) => askToSignIn(detail, false));
start();
