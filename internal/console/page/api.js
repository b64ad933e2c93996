// The server's queries. The token lasts as long as the tab, and no other origin can read it.

const tokenKey = 'sorrel-session';
const patience = 15_000;

// A Failure has an HTTP status, or 0 if the server was not reached.
export class Failure extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  get isRefusal() { return this.status === 403; }
}

// session has the event "ended", whose detail is the reason.
export const session = new EventTarget();

export const hasToken = () => sessionStorage.getItem(tokenKey) !== null;

async function post(name, parameters, signal) {
  let response, body;
  try {
    response = await fetch(`console/api/${name}`, {
      method: 'POST',
      headers: { 'Content-Type': 'application/json', 'Sorrel-Session': sessionStorage.getItem(tokenKey) ?? '' },
      body: JSON.stringify(parameters),
      signal: AbortSignal.any([AbortSignal.timeout(patience), signal].filter(Boolean)),
    });
    body = await response.text();
  } catch {
    signal?.throwIfAborted();
    throw new Failure(0, 'the server cannot be reached');
  }
  if (!response.ok) throw new Failure(response.status, body.trim());
  return JSON.parse(body);
}

export async function ask(name, parameters = {}, signal) {
  try {
    return await post(name, parameters, signal);
  } catch (failure) {
    if (failure.status === 401) {
      const detail = hasToken() ? failure.message : '';
      sessionStorage.removeItem(tokenKey);
      session.dispatchEvent(new CustomEvent('ended', { detail }));
    }
    throw failure;
  }
}

export async function signIn(user, password) {
  sessionStorage.setItem(tokenKey, (await post('sign-in', { user, password })).token);
}

export async function signOut() {
  await post('sign-out', {}).catch(() => {}); // the session ends by itself once its token is forgotten
  sessionStorage.removeItem(tokenKey);
}

export const sleep = (millis) => new Promise((resolve) => { setTimeout(resolve, millis); });

// repeat runs a step, with a rest after each, until it is aborted.
export async function repeat(millis, signal, step) {
  while (!signal.aborted) {
    await step();
    await sleep(millis);
  }
}
