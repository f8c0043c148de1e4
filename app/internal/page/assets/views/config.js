// Every configuration key, with its value and where that came from. The server has masked the secrets.

import { get } from '../api.js';
import { h } from '../dom.js';
import { none } from '../format.js';
import { badge, panel, Search, table } from '../widgets.js';

const search = new Search();
const isSet = (key) => key.origin !== 'default';

export default {
  title: 'Configuration',
  every: Infinity,
  load: () => get('api/config'),
  draw(keys) {
    const shown = keys.filter((k) => search.matches(k.key, k.value, k.origin, k.help)).sort((a, b) => isSet(b) - isSet(a));
    return panel(['Configuration', h('span.muted', `${keys.filter(isSet).length} of ${keys.length} keys are set`)], search.box('Find a key'), table([
      ['Key', (k) => [h('code', k.key), k.help && h('div.muted', k.help)]],
      ['Value', (k) => h('span.name', k.value ? h('code.value', k.value) : none, k.secret && badge('secret'))],
      ['From', (k) => h('span', { class: !isSet(k) && 'muted' }, k.origin)],
    ], shown, (k) => ({ class: isSet(k) && 'selected' })));
  },
};
