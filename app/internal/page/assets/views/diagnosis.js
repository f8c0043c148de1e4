// Says in words and tones what is the matter with a component.

import { count, latency, percent, span } from '../format.js';

// A call that has lasted this many seconds is shown, long before health counts it as stuck.
const longCall = 5;

// mark returns {label, tone} for a component or task that needs attention, and otherwise null.
export function mark(activity, isBottleneck) {
  if (activity.condition) return { label: activity.condition, tone: 'bad' };
  if (activity.inCall >= longCall) return { label: 'stalled', tone: 'bad' };
  return isBottleneck ? { label: 'bottleneck', tone: 'warn' } : null;
}

export const markIn = (topology, component) => mark(component, topology.bottleneck === component.name);

// explain returns a headline that follows the component's name, and the evidence.
export function explain(c) {
  if (c.condition) return [`is ${c.condition}`, c.trouble];
  if (c.inCall >= longCall) return ['is stalled', `One call has lasted ${span(c.inCall)}, and ${count(c.queued)} tuples wait behind it.`];
  const cost = c.latency ? `, takes ${latency(c.latency)} a tuple` : '';
  return ['is the bottleneck', `It is busy ${percent(c.busy)} of the time${cost}, and its queue is ${percent(c.queue)} full.`];
}

// urgency orders components by how much they deserve a look. Small changes of load leave the order alone.
export function urgency(topology, c) {
  const tone = markIn(topology, c)?.tone;
  return (tone === 'bad' ? 8 : 0) + (topology.bottleneck === c.name ? 4 : 0) + (c.failures > 0 ? 2 : 0) + Math.floor(c.busy * 4) / 4;
}

export const strain = (share) => (share >= 0.8 ? 'warn' : null);
