// What the page knows, and where in it the reader is.

import { get } from './api.js';

const keptMilliseconds = 5 * 60 * 1000;

export const state = {
  status: null, // of api/status
  health: null, // of readyz
  offline: false,
  notice: null, // {text, bad}: the outcome of the reader's last action
};

// events carries 'redraw' when something to show has changed, and 'reload' when the view's data is out of date.
export const events = new EventTarget();
export const redraw = () => events.dispatchEvent(new Event('redraw'));
export const reload = () => events.dispatchEvent(new Event('reload'));

// act runs what a button does, and tells how it went. The action returns a notice.
export async function act(action) {
  try {
    state.notice = await action();
  } catch (error) {
    state.notice = { text: error.message, bad: true };
  }
  reload();
}

// place is the view and its parameters, which the address holds as #view?name=value.
export function place() {
  const [view, query] = location.hash.slice(1).split('?');
  return { view: view || 'topology', params: Object.fromEntries(new URLSearchParams(query)) };
}

export function link(view, params = {}) {
  const query = String(new URLSearchParams(params));
  return '#' + view + (query && '?' + query);
}

// now is the server's time, so that ages are right on a reader's machine whose clock is not.
export const now = () => Date.parse(state.status.now);

const series = new Map();
let lastPoint = 0;

export function pointsOf(topology, component) {
  return series.get(JSON.stringify([topology, component])) ?? [];
}

// follow fetches the status, and the history that is new.
export async function follow() {
  const [status, news] = await Promise.all([get('api/status'), get('api/history', { after: lastPoint })]);
  if (status.started !== state.status?.started) series.clear();
  state.status = status;
  for (const { topology, component, points } of news) {
    const kept = pointsOf(topology, component).filter((p) => p.time > now() - keptMilliseconds);
    series.set(JSON.stringify([topology, component]), kept.concat(points));
    lastPoint = Math.max(lastPoint, points.at(-1).time);
  }
}
