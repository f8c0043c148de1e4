// The first view: a verdict, the totals, each topology's graph, and its components in a table.

import { h } from '../dom.js';
import { count, counted, latency, none, rate } from '../format.js';
import { sparkline, tile } from '../plot.js';
import { link, pointsOf, state } from '../state.js';
import { badge, gauge, panel, Search, table } from '../widgets.js';
import { drawer, loadDetail } from './component.js';
import { explain, markIn, strain, urgency } from './diagnosis.js';
import { graphPanel } from './graph.js';

const mostVerdicts = 3;
const search = new Search();

export default {
  title: 'Topology',
  every: 1,
  load: async (params) => (params.component ? loadDetail(params) : null),
  draw(detail, params) {
    const { topologies } = state.status;
    const all = topologies.flatMap((topology) => topology.components.map((c) => ({ ...c, topology })));
    const ranked = all.toSorted((a, b) => urgency(b.topology, b) - urgency(a.topology, a));
    const selected = all.find((c) => c.topology.name === params.topology && c.name === params.component);
    return [
      h('div.verdicts', verdicts(ranked)),
      totals(all),
      topologies.map((t) => graphPanel(t, selected?.topology === t ? selected.name : null)),
      components(ranked),
      selected && drawer(selected, detail),
    ];
  },
};

const linkTo = (c) => link('topology', { topology: c.topology.name, component: c.name });
const nameOf = (c) => (state.status.topologies.length > 1 ? `${c.topology.name}.${c.name}` : c.name);

const phases = {
  starting: 'Services are starting and tasks are opening. The log says what they wait for.',
  paused: 'The spouts may not read.',
  stopping: 'What is in flight is being finished.',
  ended: 'Its tasks have closed.',
};

function verdicts(ranked) {
  const verdict = (tone, headline, evidence, href) => h(href ? 'a.verdict' : 'div.verdict', { class: tone, href }, h('strong', headline), h('span', evidence));
  const marked = ranked.filter((c) => markIn(c.topology, c));
  const found = [
    ...(state.health?.checks ?? []).filter((c) => c.status === 'failing').map((c) => verdict('bad', `The check “${c.name}” fails`, c.error)),
    ...marked.slice(0, mostVerdicts).map((c) => {
      const [headline, evidence] = explain(c);
      return verdict(markIn(c.topology, c).tone, `${nameOf(c)} ${headline}`, evidence, linkTo(c));
    }),
    ...state.status.topologies.filter((t) => phases[t.state]).map((t) => verdict(null, `${t.name} ${t.state === 'ended' ? 'has' : 'is'} ${t.state}`, phases[t.state])),
  ];
  if (found.length) return found;
  const scope = state.status.worker ? ' on this worker' : '';
  if (ranked.some((c) => c.rate > 0)) return verdict('good', 'Keeping up', `No bolt or sink${scope} holds the sources back.`);
  return verdict('good', 'Idle', `No tuple has moved${scope} in the last few seconds.`);
}

function totals(all) {
  const ofKind = (kind) => all.filter((c) => c.kind === kind);
  const sum = (items, field) => items.reduce((total, item) => total + item[field], 0);
  const highest = (items, field) => Math.max(0, ...items.map((item) => item[field]));
  const total = (title, components, field, format, combine, tone) => {
    const byTime = Map.groupBy(components.flatMap((c) => pointsOf(c.topology.name, c.name)), (p) => p.time);
    const points = [...byTime].map(([time, group]) => ({ time, [field]: combine(group, field) })).sort((a, b) => a.time - b.time);
    return tile({ title, value: combine(components, field), points, field, format, tone });
  };
  const dead = sum(all, 'deadLetters');
  return h('div.tiles',
    total('From spouts', ofKind('spout'), 'rate', rate, sum),
    total('Into sinks', ofKind('sink'), 'rate', rate, sum),
    total('Emit to ack', ofKind('spout'), 'latency', latency, highest),
    total('Failed calls', all, 'failureRate', rate, sum, sum(all, 'failures') > 0 && 'bad'),
    h('a.tile', { href: link('dead-letters') },
      h('div.caption', 'Dead letters'), h('strong', { class: dead > 0 && 'failed' }, count(dead)),
      h('p.muted', `in this run, with ${count(sum(all, 'acked'))} acked`)));
}

function components(ranked) {
  const unless = (kind, cell) => (c) => (c.kind === kind || c.localTasks === 0 ? none : cell(c));
  const alarming = (n) => h('span', { class: n > 0 ? 'failed' : 'muted' }, count(n));
  const name = (c) => {
    const marked = markIn(c.topology, c);
    return h('a.name', { href: linkTo(c) }, h('span.kind', { class: c.kind, title: c.kind }), nameOf(c), marked && badge(marked.label, marked.tone));
  };
  return panel('Components', search.box('Find a component'), table([
    ['Name', name],
    ['Tasks', (c) => h('span', { title: counted(c.executors, 'executor') }, c.localTasks < c.tasks && `${c.localTasks} of `, c.tasks), 'number'],
    ['Rate', unless(null, (c) => rate(c.rate)), 'number'],
    ['', (c) => sparkline(pointsOf(c.topology.name, c.name), 'rate'), 'trend'],
    ['Busy', unless('spout', (c) => gauge(c.busy, strain(c.busy))), 'share'],
    ['Queue', unless('spout', (c) => gauge(c.queue, strain(c.queue))), 'share'],
    ['Latency', (c) => latency(c.latency), 'number'],
    ['Received', unless('spout', (c) => count(c.received)), 'number'],
    ['Emitted', unless('sink', (c) => count(c.emitted)), 'number'],
    ['Failed', (c) => alarming(c.failures), 'number'],
    ['Dead', (c) => alarming(c.deadLetters), 'number'],
  ], ranked.filter((c) => search.matches(nameOf(c), c.kind))));
}
