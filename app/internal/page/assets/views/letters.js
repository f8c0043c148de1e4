// The stored dead letters, a page at a time, and their replay.

import { get, post } from '../api.js';
import { h } from '../dom.js';
import { counted } from '../format.js';
import { act, link, redraw } from '../state.js';
import { badge, empty, panel, when } from '../widgets.js';

const underWay = new Set();

export default {
  title: 'Dead letters',
  every: 3,
  load: (params) => get('api/dead-letters', params),
  draw({ letters, next }, params) {
    const { after, ...filter } = params;
    const replayable = letters.filter((l) => l.replayable).map((l) => l.id);
    return panel(['Dead letters', h('span.muted', params.component ? `of ${params.component}, oldest first` : 'oldest first')],
      [
        params.component && h('a.button', { href: link('dead-letters') }, 'All components'),
        after && h('a.button', { href: link('dead-letters', filter) }, '← First page'),
        next && h('a.button', { href: link('dead-letters', { ...filter, after: next }) }, 'Next page →'),
        replayable.length > 1 && replayButton(`Replay these ${replayable.length}`, replayable),
      ],
      letters.length === 0
        ? empty('No dead letters', 'A tuple that a component gives up on is kept here, to be replayed once the cause is mended.')
        : [
          h('p.note', 'A replayed tuple enters at the component where it failed. It is outside the order promise: it may overwrite what a later tuple of its key has written.'),
          h('ul.letters', letters.map(letter)),
        ]);
  },
};

function letter(l) {
  return h('li', { key: l.id, 'data-letter': l.id },
    h('div.about',
      h('strong', '#' + l.id),
      h('a', { href: link('dead-letters', { topology: l.topology, component: l.component }) }, `${l.topology}.${l.component}`),
      h('span.muted', `task ${l.task} · ${counted(l.attempts, 'attempt')}`),
      h('span.muted', when(l.time))),
    h('div.body',
      h('p.failed', l.error),
      h('pre.payload', l.replayable ? readable(l.payload) : l.payload),
      l.shortened && h('a', { href: 'api/dead-letters/' + l.id }, 'This is shortened: see the whole letter'),
      l.stack && h('details', h('summary', 'Stack'), h('pre', l.stack))),
    l.replayable ? replayButton('Replay', [l.id]) : badge('not replayable', null, 'It holds raw input or a dump, not a tuple'));
}

// readable undoes the escapes that Go's JSON has for <, > and &.
function readable(json) {
  return json.replace(/\\(?:u00(3c|3e|26)|.)/g, (escape, code) => (code ? String.fromCharCode(parseInt(code, 16)) : escape));
}

function replayButton(label, ids) {
  return h('button.primary', { disabled: ids.some((id) => underWay.has(id)), onclick: () => act(() => replay(ids)) }, label);
}

async function replay(ids) {
  for (const id of ids) underWay.add(id);
  redraw();
  try {
    return summary(await post('api/dead-letters/replay', { ids }));
  } finally {
    for (const id of ids) underWay.delete(id);
  }
}

function summary(fates) {
  const { replayed, pending, kept } = Object.groupBy(fates, (f) => f.outcome);
  const sentences = [
    replayed && `Replayed ${counted(replayed.length, 'letter')}. What fails again becomes a new letter.`,
    pending && `Still on the way, and listed until acked: ${counted(pending.length, 'letter')}.`,
    kept && `Kept ${counted(kept.length, 'letter')}. #${kept[0].id}: ${kept[0].reason}.`,
  ];
  return { text: sentences.filter(Boolean).join(' '), bad: Boolean(kept) };
}
