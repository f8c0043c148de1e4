// The small parts that the views share.

import { h } from './dom.js';
import { moment, none, percent, relative } from './format.js';
import { now, redraw } from './state.js';

// A tone is good, warn, bad, or nothing.
export const badge = (text, tone, title) => h('span.badge', { class: tone, title }, text);

export function bar(share, tone) {
  return h('span.bar', { class: tone }, h('span', { style: { width: percent(Math.min(share, 1)) } }));
}

export const gauge = (share, tone) => h('span.gauge', bar(share, tone), h('span', percent(share)));

export const when = (time) => (time ? h('time', { datetime: time, title: moment(time) }, relative(time, now())) : none);

export const empty = (title, text) => h('div.empty', h('strong', title), h('p', text));

export function panel(title, tools, ...content) {
  return h('section.panel', h('header', h('h2', title), h('div.tools', tools)), content);
}

export const fact = (name, value) => h('div.fact', h('span', name), h('strong', value));

// table takes columns as [heading, cell, class]; rowProps gives a row's attributes.
export function table(columns, rows, rowProps = () => ({})) {
  const shown = columns.filter(Boolean);
  return h('div.scroll', h('table',
    h('thead', h('tr', shown.map(([heading, , style]) => h('th', { class: style, scope: 'col' }, heading)))),
    h('tbody', rows.map((row) => h('tr', rowProps(row), shown.map(([, cell, style]) => h('td', { class: style }, cell(row))))))));
}

// Search is a box whose text picks rows.
export class Search {
  text = '';

  box(label) {
    const oninput = (event) => {
      this.text = event.target.value;
      redraw();
    };
    return h('input', { type: 'search', placeholder: label, 'aria-label': label, value: this.text, oninput });
  }

  matches(...texts) {
    return texts.join('\n').toLowerCase().includes(this.text.trim().toLowerCase());
  }
}
