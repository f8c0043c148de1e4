// One component, in a drawer beside the graph: its history, its tasks and its last errors.

import { get } from '../api.js';
import { h } from '../dom.js';
import { count, counted, latency, none, percent, rate } from '../format.js';
import { tile } from '../plot.js';
import { link, pointsOf } from '../state.js';
import { badge, gauge, table, when } from '../widgets.js';
import { explain, mark, markIn, strain } from './diagnosis.js';

export function loadDetail({ topology, component }) {
  return get(`api/topologies/${encodeURIComponent(topology)}/components/${encodeURIComponent(component)}`);
}

export function drawer(c, detail) {
  const marked = markIn(c.topology, c);
  const types = detail && [detail.in, detail.out].filter(Boolean).join(' → ');
  return h('aside.drawer', { key: c.name, 'aria-label': c.name },
    h('header',
      h('h2.name', h('span.kind', { class: c.kind }), c.name, marked && badge(marked.label, marked.tone)),
      h('a.close', { href: link('topology'), 'aria-label': 'Close' }, '×')),
    h('p.muted', [c.kind, counted(c.executors, 'executor'), counted(c.tasks, 'task'), types, detail?.site].filter(Boolean).join(' · ')),
    marked && h('div.verdict', { class: marked.tone }, explain(c)[1]),
    plots(c),
    detail && [h('h3', 'Tasks'), tasks(c, detail.tasks), h('h3', 'Last errors'), errors(detail.errors)],
    h('p', h('a', { href: link('dead-letters', { topology: c.topology.name, component: c.name }) }, 'Its dead letters →')));
}

function plots(c) {
  const points = pointsOf(c.topology.name, c.name);
  const plot = (title, field, format, more) => tile({ title, value: c[field], points, field, format, ...more });
  const share = (title, field) => plot(title, field, percent, { top: 1, tone: strain(c[field]) });
  const isSpout = c.kind === 'spout';
  return h('div.tiles',
    plot(isSpout ? 'Emitted' : 'Received', 'rate', rate),
    plot(isSpout ? 'To ack' : 'Per tuple', 'latency', latency),
    plot('Failed', 'failureRate', rate, { tone: c.failures > 0 && 'bad' }),
    !isSpout && [share('Busy', 'busy'), share('Queue', 'queue')],
    c.kind !== 'sink' && share('Blocked', 'blocked'));
}

function tasks(c, rows) {
  if (rows.length === 0) return h('p.muted', 'None is in this process.');
  const name = (t) => {
    const marked = mark(t);
    return h('span.name', t.index, marked && badge(marked.label, marked.tone, t.trouble));
  };
  const isSpout = c.kind === 'spout';
  return table([
    ['Task', name],
    ['Rate', (t) => rate(t.rate), 'number'],
    !isSpout && ['Busy', (t) => gauge(t.busy, strain(t.busy)), 'share'],
    !isSpout && ['Queued', (t) => (t.index === t.executor ? count(t.queued) : h('span.muted', { title: `It shares the queue of task ${t.executor}` }, none)), 'number'],
    c.held > 0 && ['Held', (t) => count(t.held), 'number'],
    isSpout ? ['Emitted', (t) => count(t.emitted), 'number'] : ['Received', (t) => count(t.received), 'number'],
    isSpout && ['Acked', (t) => count(t.acked), 'number'],
    ['Failed', (t) => count(t.failures), 'number'],
  ], rows);
}

function errors(all) {
  if (all.length === 0) return h('p.muted', 'None so far.');
  return h('ul.errors', all.map((e) => h('li', h('div.muted', when(e.time), ` · task ${e.task} · ${e.what}`), h('pre', e.error))));
}
