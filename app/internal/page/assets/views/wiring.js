// Which service is injected where.

import { get } from '../api.js';
import { Canvas } from '../canvas.js';
import { h } from '../dom.js';
import { none } from '../format.js';
import { link } from '../state.js';
import { badge, empty, panel, Search, table } from '../widgets.js';

const box = { width: 210, height: 46, gapX: 56, gapY: 12 };
const canvas = new Canvas('wiring');
const search = new Search();

const linkTo = (node) => link('wiring', { node: node.id });
const titleOf = (node) => (node.kind === 'component' ? node.label : node.provides.join(', ') || node.label);

export default {
  title: 'Wiring',
  every: Infinity,
  load: () => get('api/wiring'),
  draw(nodes, params) {
    const takers = nodes.map((node) => nodes.filter((other) => other.needs.includes(node.id)).map((other) => other.id));
    const selected = nodes[params.node];
    return [graph(nodes, takers, selected), list(nodes, takers, selected)];
  },
};

// reach returns the ids that can be reached from start, its own among them.
function reach(start, next) {
  const found = new Set(start);
  for (const id of found) for (const other of next(id)) found.add(other);
  return found;
}

// graph shows what the components are made of, or else all that the selected node needs and all that needs it.
function graph(nodes, takers, selected) {
  const needs = (id) => nodes[id].needs.filter((source) => nodes[source].kind !== 'built-in' || source === selected?.id);
  const ids = selected
    ? [...new Set([...reach([selected.id], needs), ...reach([selected.id], (id) => takers[id])])]
    : [...reach(nodes.filter((n) => n.kind === 'component' && needs(n.id).length).map((n) => n.id), needs)];
  if (ids.length === 0) return panel('Injection', null, empty('No component takes a service', 'Choose a provider below to see what it is injected into.'));
  const edges = ids.flatMap((to) => needs(to).filter((from) => ids.includes(from)).map((from) => ({ from, to })));
  const plan = canvas.place(ids, edges, box);
  const boxes = ids.map((id) => ({
    id,
    props: { href: linkTo(nodes[id]), class: ['wired', nodes[id].kind, id === selected?.id && 'selected'], title: nodes[id].label, draggable: 'false' },
    content: [h('strong', titleOf(nodes[id])), h('span.muted', [nodes[id].kind, nodes[id].module ?? nodes[id].namespace].filter(Boolean).join(' · '))],
  }));
  const lines = edges.map((e) => ({ width: 1.5, class: [e.from, e.to].includes(selected?.id) && 'selected' }));
  return panel(['Injection', h('span.muted', 'each box is given those to its left')],
    [selected && h('a.button', { href: link('wiring') }, 'All components'), canvas.controls(plan)],
    canvas.draw(plan, lines, boxes, selected?.id));
}

function list(nodes, takers, selected) {
  const chips = (ids) => (ids.length ? h('div.chips', ids.map((id) => h('a.chip', { href: linkTo(nodes[id]), title: nodes[id].label }, titleOf(nodes[id])))) : none);
  const name = (n) => [
    h('a.name', { href: linkTo(n), onclick: () => scrollTo(0, 0) }, titleOf(n),
      n.perTask && n.kind !== 'component' && badge('per task'), !n.used && n.kind !== 'config' && badge('not built')),
    h('div.muted', [n.kind !== 'component' && n.label, n.owner && 'for ' + n.owner, n.site.file && `${n.site.file.split('/').at(-1)}:${n.site.line}`].filter(Boolean).join(' · ')),
  ];
  const isWired = (n) => n.needs.length + takers[n.id].length > 0;
  const shown = nodes.filter((n) => search.matches(n.label, n.provides, n.module)).sort((a, b) => isWired(b) - isWired(a));
  return panel('Providers and components', search.box('Find a type, service or module'), table([
    ['Provides', name],
    ['Module', (n) => n.module ?? n.namespace ?? none],
    ['Takes', (n) => chips(n.needs)],
    ['Injected into', (n) => chips(takers[n.id])],
  ], shown, (n) => ({ class: n === selected && 'selected' })));
}
