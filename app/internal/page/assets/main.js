// Polls the server, and draws the frame around the view that the address names.

import { getHealth } from './api.js';
import { h, render } from './dom.js';
import { span } from './format.js';
import { events, follow, link, now, place, state } from './state.js';
import config from './views/config.js';
import jobs from './views/jobs.js';
import letters from './views/letters.js';
import rules from './views/rules.js';
import topology from './views/topology.js';
import wiring from './views/wiring.js';
import { badge, empty } from './widgets.js';

// A view has a title, load(params), which is called again after `every` seconds, and draw(data, params).
// One that names a route is there only if a module has added that route.
const views = { topology, 'dead-letters': letters, jobs, rules, wiring, config };

const second = 1000;
const healthEvery = 3;

const currentView = () => (Object.hasOwn(views, place().view) ? views[place().view] : topology);

let loaded = {}; // the last answer to a view's load: {hash, view, data, error}
let loads = 0;
let due = 0;

async function loadView() {
  const [hash, view, turn] = [location.hash, currentView(), ++loads];
  due = Infinity;
  const answer = await view.load(place().params).then((data) => ({ data }), (error) => ({ error }));
  if (turn !== loads) return;
  loaded = { hash, view, data: loaded.hash === hash ? loaded.data : undefined, ...answer };
  due = performance.now() + (answer.error ? 1 : view.every) * second - second / 2;
  draw();
}

async function poll(round = 0) {
  if (!document.hidden || !state.status) {
    if (round % healthEvery === 0) getHealth().then((health) => (state.health = health), () => (state.health = null));
    state.offline = await follow().then(() => false, () => true);
    if (performance.now() >= due) loadView();
  }
  setTimeout(poll, second, round + 1);
  if (!document.hidden) draw();
}

function draw() {
  document.title = state.status ? `${state.status.program} · Upspout` : 'Upspout';
  render(document.getElementById('app'), [
    header(),
    state.offline && h('div.offline', { role: 'alert' }, 'The program does not answer: it may have ended. This is the last that it said.'),
    h('main', { key: place().view, class: state.offline && 'stale' }, state.status && content()),
    state.notice && h('div.notice', { role: 'status', class: state.notice.bad && 'bad' },
      h('span', state.notice.text), h('button', { 'aria-label': 'Dismiss', onclick: dismiss }, '×')),
  ]);
}

function content() {
  const view = currentView();
  const { data, error } = loaded.view === view ? loaded : {};
  if (view === topology) return view.draw(loaded.hash === location.hash ? data : undefined, place().params);
  if (data === undefined) return error && h('section.panel', empty('This can’t be shown now', error.message));
  return [error && !state.offline && h('div.verdict.bad', error.message), view.draw(data, place().params)];
}

function header() {
  const { status } = state;
  const offered = Object.entries(views).filter(([, view]) => !view.route || status?.routes.includes(view.route));
  return h('header.top',
    h('a.brand', { href: '#' }, h('img', { src: 'assets/icon.svg', alt: 'Upspout' }), h('strong', status?.program ?? 'Upspout')),
    h('nav', offered.map(([name, view]) => h('a', { href: link(name), 'aria-current': view === currentView() && 'page' }, view.title))),
    h('div.vitals', status && !state.offline && [
      checks(),
      status.worker && badge('Storm worker', null, 'The counts are those of this worker’s tasks'),
      h('span.muted', 'up ' + span((now() - Date.parse(status.started)) / second)),
    ]),
    h('button.theme', { 'aria-label': 'Switch between light and dark', title: 'Light or dark', onclick: switchTheme }, h('span')));
}

function checks() {
  const all = state.health?.checks.filter((c) => c.name !== 'run') ?? [];
  const troubled = all.filter((c) => c.status === 'stuck' || c.status === 'retrying');
  const named = all.filter((c) => !troubled.includes(c));
  if (troubled.length) named.push({ name: 'tasks', status: 'failing', error: troubled.map((c) => c.error).join('\n') });
  return named.map((c) => h('span.check', { class: c.status === 'ok' ? 'good' : 'bad', title: c.error ?? c.status },
    c.name, c.status !== 'ok' && ' failing'));
}

function dismiss() {
  state.notice = null;
  draw();
}

function switchTheme() {
  const root = document.documentElement;
  const dark = root.dataset.theme ? root.dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  root.dataset.theme = localStorage.theme = dark ? 'light' : 'dark';
}

events.addEventListener('redraw', draw);
events.addEventListener('reload', loadView);
addEventListener('resize', draw);
addEventListener('hashchange', () => {
  dismiss();
  loadView();
});
addEventListener('keydown', (event) => {
  if (event.key === 'Escape' && place().params.component) location.hash = link(place().view);
});
poll();
if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;
