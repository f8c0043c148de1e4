// Scheduled jobs: when each fires next, how its runs went, and the buttons that pause and run it.

import { get, post } from '../api.js';
import { h } from '../dom.js';
import { count, latency, moment, none, span } from '../format.js';
import { act, link, now } from '../state.js';
import { badge, empty, gauge, panel, table, when } from '../widgets.js';

const tones = { succeeded: 'good', failed: 'bad', running: 'accent' };
const pathOf = (id, action) => `api/jobs/${encodeURIComponent(id)}/${action}`;

export default {
  title: 'Jobs',
  route: 'GET /api/jobs',
  every: 2,
  async load(params) {
    const jobs = await get('api/jobs');
    const selected = jobs.find((job) => job.id === params.job) ?? jobs[0];
    return { jobs, selected, runs: selected && (await get(pathOf(selected.id, 'history'))) };
  },
  draw({ jobs, selected, runs }) {
    if (!selected) return panel('Jobs', null, empty('No jobs', 'This program has the jobs module, but adds no job.'));
    return [panel('Jobs', null, schedule(jobs, selected)), panel(['History', h('span.muted', `of ${selected.id}, newest first`)], null, history(runs))];
  },
};

function schedule(jobs, selected) {
  const command = (job, label, action, done) => h('button', {
    'data-action': action,
    onclick: () => act(() => post(pathOf(job.id, action)).then(() => ({ text: `${job.id} ${done}.` }))),
  }, label);
  return table([
    ['Job', (job) => [
      h('a.name', { href: link('jobs', { job: job.id }) }, job.id, job.paused && badge('paused', 'warn'), job.running && badge('running', 'accent')),
      h('div.muted', job.description || job.kind)]],
    ['Schedule', (job) => [h('code', job.cron), h('div.muted', job.zone)]],
    ['Next fire', (job) => [when(job.nextFire), job.nextFire && h('div.muted', moment(job.nextFire))]],
    ['Last run', (job) => (job.lastRun ? h('span.name', outcome(job.lastRun), when(job.lastRun.fireTime)) : none)],
    ['', (job) => h('div.tools',
      job.paused ? command(job, 'Resume', 'resume', 'is resumed') : command(job, 'Pause', 'pause', 'is paused'),
      command(job, 'Run now', 'run', 'has been asked to run'))],
  ], jobs, (job) => ({ key: job.id, class: job === selected && 'selected' }));
}

const outcome = (run) => badge(run.state, tones[run.state]);

function took({ started, finished }) {
  if (!started) return none;
  const seconds = ((finished ? Date.parse(finished) : now()) - Date.parse(started)) / 1000;
  return seconds < 60 ? latency(Math.max(seconds, 0.001)) : span(seconds);
}

function history(runs) {
  if (runs.length === 0) return empty('No runs yet', 'It runs at its next fire time, or when you ask.');
  return table([
    ['Run', (run) => h('span.name', '#' + run.id, run.manual && badge('manual'))],
    ['Fire time', (run) => moment(run.fireTime)],
    ['State', outcome],
    ['Took', took, 'number'],
    ['Slices', (run) => count(run.slices), 'number'],
    ['Done', (run) => (run.slices ? gauge(run.done / run.slices, run.failed ? 'bad' : 'good') : none), 'share'],
    ['Failed', (run) => count(run.failed), 'number'],
    ['Node', (run) => run.node || none],
    ['Error', (run) => h('span.failed', run.error)],
  ], runs);
}
