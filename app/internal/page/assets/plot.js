// Small plots of the last few minutes.

import { h } from './dom.js';
import { span } from './format.js';

const [width, height] = [300, 40];
const leastMilliseconds = 20000;

const reachOf = (points) => Math.max(points.length && points.at(-1).time - points[0].time, leastMilliseconds);
const peakOf = (points, field) => Math.max(0, ...points.map((p) => p[field]));

// sparkline draws one field of points from 0 up to top, or else up to a little over its peak.
export function sparkline(points, field, top) {
  const scale = (height - 2) / (top || peakOf(points, field) * 1.15 || 1);
  const reach = reachOf(points);
  const x = (p) => (width - ((points.at(-1).time - p.time) / reach) * width).toFixed(1);
  const line = points.map((p) => `${x(p)},${(height - 1 - p[field] * scale).toFixed(1)}`).join(' ');
  return h('svg.sparkline', { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: 'none', 'aria-hidden': 'true' },
    points.length > 1 && [
      h('polygon', { points: `${x(points[0])},${height} ${line} ${width},${height}` }),
      h('polyline', { points: line }),
    ]);
}

// tile shows a present value above its history.
export function tile({ title, value, points, field, format, top, tone }) {
  const peak = peakOf(points, field);
  return h('div.tile', { class: tone, title: `The plot shows the last ${span(reachOf(points) / 1000)}` },
    h('div.caption', h('span', title), peak > 0 && h('span.peak', 'peak ' + format(peak))),
    h('strong', format(value)),
    sparkline(points, field, top));
}
