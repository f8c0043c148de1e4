// A graph that fits its panel, and can be zoomed and dragged.

import { h } from './dom.js';
import { layout } from './layout.js';
import { redraw } from './state.js';

// Below this scale text is too small, so a graph that is still too wide scrolls.
const legible = 0.78;
const pageMargins = 52;
const scrollbar = 20;

export class Canvas {
  #layouts = new Map();
  #zoom = null; // null fits
  #shown = {};

  constructor(id) {
    this.id = id;
  }

  // place returns the layout, which is worked out once for each shape of graph.
  place(ids, edges, box) {
    const key = JSON.stringify([ids, edges.map((e) => [e.from, e.to]), box]);
    if (!this.#layouts.has(key)) this.#layouts.set(key, { ...layout(ids, edges, box), box });
    return this.#layouts.get(key);
  }

  #room() {
    return document.getElementById(this.id)?.clientWidth ?? document.documentElement.clientWidth - pageMargins;
  }

  fits(plan) {
    return this.#room() / plan.width >= legible;
  }

  #scale(plan) {
    return this.#zoom ?? Math.min(Math.max((this.#room() - 1) / plan.width, legible), 1);
  }

  controls(plan) {
    const button = (label, name, zoom) => h('button', { 'aria-label': name, onclick: () => ((this.#zoom = zoom()), redraw()) }, label);
    return h('div.joined',
      button('−', 'Zoom out', () => Math.max(this.#scale(plan) / 1.25, 0.2)),
      button('Fit', 'Fit the graph', () => (this.#zoom === null ? Math.min(this.#room() / plan.width, 1) : null)),
      button('+', 'Zoom in', () => Math.min(this.#scale(plan) * 1.25, 2)));
  }

  // draw takes edges as {class, width, label, title}, in the plan's order, and boxes as {id, props, content}.
  // The box named by focus is scrolled into view whenever that changes.
  draw(plan, edges, boxes, focus) {
    const scale = this.#scale(plan);
    const px = (n) => n + 'px';
    const room = this.#room();
    const isNew = focus !== this.#shown.focus || plan !== this.#shown.plan || !document.getElementById(this.id);
    this.#shown = { focus, plan };
    queueMicrotask(() => { // once the document has it
      if (isNew && plan.corners.has(focus)) this.#reveal(plan, focus, scale);
      if (Math.abs(this.#room() - room) > scrollbar) redraw();
    });
    return h('div.canvas', { id: this.id, key: this.id, onpointermove: drag },
      h('div.extent', { style: { width: px(Math.floor(plan.width * scale)), height: px(Math.ceil(plan.height * scale)) } },
        h('div.sheet', { style: { transform: `scale(${scale})` } },
          h('svg', { width: plan.width, height: plan.height },
            edges.map((edge, i) => h('path.edge', { class: edge.class, d: plan.edges[i].path, 'stroke-width': edge.width }, h('title', edge.title)))),
          edges.map((edge, i) => {
            const at = edge.label && plan.edges[i].label;
            return at && h('span.edge-label', { class: edge.class, title: edge.title, style: { left: px(at.x), top: px(at.y) } }, edge.label);
          }),
          boxes.map(({ id, props, content }) => {
            const { x, y } = plan.corners.get(id);
            return h('a.node', { ...props, style: { left: px(x), top: px(y), width: px(plan.box.width), height: px(plan.box.height) } }, content);
          }))));
  }

  #reveal(plan, id, scale) {
    const [frame, { x, y }] = [document.getElementById(this.id), plan.corners.get(id)];
    frame?.scrollTo((x + plan.box.width / 2) * scale - frame.clientWidth / 2, (y + plan.box.height / 2) * scale - frame.clientHeight / 2);
  }
}

function drag(event) {
  if (event.buttons === 1 && event.pointerType === 'mouse' && event.target !== event.currentTarget) {
    event.currentTarget.scrollBy(-event.movementX, -event.movementY);
  }
}
