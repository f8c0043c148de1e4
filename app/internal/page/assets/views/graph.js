// Draws a topology: rates on the edges, and load on the nodes.

import { Canvas } from '../canvas.js';
import { h } from '../dom.js';
import { count, counted, latency, rate, short } from '../format.js';
import { link, redraw } from '../state.js';
import { bar, gauge, panel } from '../widgets.js';
import { markIn, strain } from './diagnosis.js';

const roomy = { width: 184, height: 124, gapX: 78, gapY: 26 };
const tight = { width: 104, height: 42, gapX: 52, gapY: 13 };
const widest = 200;
const tallestRoomy = 640;

const canvases = new Map();
let chosenBox = null; // null goes by the room that there is

export function graphPanel(topology, selected) {
  if (!canvases.has(topology.name)) canvases.set(topology.name, new Canvas('graph-' + canvases.size));
  const canvas = canvases.get(topology.name);
  const names = topology.components.map((c) => c.name);
  const forNames = Math.min(Math.round(32 + 7 * Math.max(...names.map((name) => name.length))), widest);
  const place = (box) => canvas.place(names, topology.edges, { ...box, width: Math.max(box.width, forNames) });
  const box = chosenBox ?? (canvas.fits(place(roomy)) && place(roomy).height <= tallestRoomy ? roomy : tight);
  const plan = place(box);
  const urgent = topology.components.find((c) => markIn(topology, c)?.tone === 'bad')?.name ?? topology.bottleneck;
  const choice = (label, value) => h('button', { 'aria-pressed': String(box === value), onclick: () => ((chosenBox = value), redraw()) }, label);

  return panel([topology.name, h('span.muted', counted(topology.components.length, 'component'))],
    [box === tight && h('span.legend', 'bars: busy, queue · red: failed calls'), h('div.joined', choice('Detailed', roomy), choice('Compact', tight)), canvas.controls(plan)],
    canvas.draw(plan, edges(topology, selected), topology.components.map((c) => node(topology, c, box, selected)), selected ?? urgent));
}

function edges(topology, selected) {
  const byName = new Map(topology.components.map((c) => [c.name, c]));
  const fastest = Math.max(1, ...topology.edges.map((e) => e.rate));
  return topology.edges.map((e) => {
    const elsewhere = byName.get(e.from).localTasks === 0;
    const backedUp = topology.bottleneck && byName.get(e.to).queue >= 0.25;
    return {
      class: [e.rate === 0 && 'idle', backedUp && 'warn', (e.from === selected || e.to === selected) && 'selected'],
      width: (1.25 + 2.75 * Math.sqrt(e.rate / fastest)).toFixed(1),
      label: !elsewhere && rate(e.rate),
      title: `${e.from} → ${e.to} (${e.groupings.join(', ')})` + (elsewhere ? '' : `: ${rate(e.rate)}, ${count(e.sent)} in all`),
    };
  });
}

function node(topology, c, box, selected) {
  const marked = markIn(topology, c);
  const elsewhere = c.localTasks === 0 && topology.state !== 'starting';
  return {
    id: c.name,
    props: {
      href: link('topology', { topology: topology.name, component: c.name }),
      class: [box === tight && 'tight', marked?.tone, elsewhere && 'elsewhere', c.name === selected && 'selected'],
      title: `${c.kind} ${c.name}: ${rate(c.rate)}, latency ${latency(c.latency)}, ${counted(c.failures, 'failure')}`,
      'data-component': c.name,
      draggable: 'false',
    },
    content: [
      marked && h('span.flag', marked.label),
      h('div.name', h('span.kind', { class: c.kind }), h('strong', c.name), box === roomy && parallelism(c)),
      elsewhere ? h('span.muted', 'on other workers') : box === roomy ? figures(c) : bars(c),
    ],
  };
}

const parallelism = (c) => h('span.muted', { title: `${counted(c.executors, 'executor')}, ${counted(c.tasks, 'task')}` }, '×' + c.tasks);

function bars(c) {
  return h('div.bars',
    c.kind === 'spout' ? h('span.muted', rate(c.rate)) : [bar(c.busy, strain(c.busy)), bar(c.queue, strain(c.queue))],
    c.failures > 0 && h('span.failed', short(c.failures)));
}

function figures(c) {
  const row = (name, value) => h('div.row', h('span', name), value);
  return [
    h('div.figures', h('strong', rate(c.rate)), h('span', { title: c.kind === 'spout' ? 'from emit to ack' : 'for each tuple' }, latency(c.latency))),
    c.kind === 'spout'
      ? [row('blocked', gauge(c.blocked)), c.total > 0 ? row('read', gauge(c.done / c.total, 'good')) : row('acked', h('span', short(c.acked)))]
      : [row('busy', gauge(c.busy, strain(c.busy))), row('queue', gauge(c.queue, strain(c.queue)))],
    row('failed', h('span', { class: c.failures + c.deadLetters > 0 && 'failed' }, short(c.failures), c.deadLetters > 0 && ` · ${short(c.deadLetters)} dead`)),
  ];
}
