// The rules in force: their version and age, and what they say.

import { get } from '../api.js';
import { h } from '../dom.js';
import { count, none, span } from '../format.js';
import { badge, empty, fact, panel, Search, table, when } from '../widgets.js';

const limit = 500;
const tones = { pass: 'good', drop: 'bad' };
const search = new Search();

export default {
  title: 'Rules',
  route: 'GET /api/rules',
  every: 3,
  load: () => get('api/rules', { limit }),
  draw(set) {
    return [
      set.stale && h('div.verdict.bad', h('strong', 'These rules are stale'), h('span', set.staleReason)),
      set.lastError && h('div.verdict', h('strong', 'Last error, ', when(set.lastErrorAt)), h('span', set.lastError)),
      h('section.panel.facts',
        fact('Version', [set.version, h('code.muted', set.digest.slice(0, 8))]), fact('Age', span(set.ageSeconds)), fact('Source', set.source),
        fact('Plugins', h('div.chips', set.plugins.length ? set.plugins.map((p) => badge(p.name + (p.enabled ? '' : ' (disabled)'), p.enabled && 'accent')) : none)),
        fact('If nothing matches', handle(set.default))),
      section('Selectors', set.selectors, set.counts.selectors, search.box('Find a selector or rule'),
        ['When', (s) => (s.type === 0 ? 'any tuple' : conditions(s.conditionList, s.matchMode))]),
      section('Rules', set.rules, set.counts.rules, null,
        ['Selector', (r) => r.selectorId], ['When', (r) => conditions(r.conditionDataList, r.matchMode)]),
    ];
  },
};

const handle = (text) => (text ? badge(text, Object.hasOwn(tones, text) ? tones[text] : 'accent') : none);

function conditions(list, matchMode) {
  if (!list?.length) return 'any tuple';
  return h('div.chips', list.map((c, i) => [
    i > 0 && h('span.muted', matchMode === 1 ? 'or' : 'and'), h('code.chip', `${c.paramName} ${c.operator} ${c.paramValue}`)]));
}

function section(title, items, total, tools, ...columns) {
  const extent = items.length < total ? `the first ${count(items.length)} of ${count(total)}` : count(total);
  return panel([title, h('span.muted', `${extent}, in matching order`)], tools, total === 0 ? empty('None', '') : table([
    ['ID', (item) => [h('span.name', item.id, !item.enabled && badge('disabled')), item.name && h('div.muted', item.name)]],
    ['Plugin', (item) => item.pluginName],
    ...columns,
    ['Then', (item) => handle(item.handle)],
  ], items.filter((item) => search.matches(JSON.stringify(Object.values(item))))));
}
