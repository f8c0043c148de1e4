// Turns numbers and times into short text.

const whole = new Intl.NumberFormat('en');
const threeDigits = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

export const none = '–';

export const count = (n) => whole.format(n);
export const counted = (n, noun) => `${count(n)} ${noun}${n === 1 ? '' : 's'}`;
export const short = (n) => compact.format(n < 10 ? Math.round(n * 10) / 10 : Math.round(n)).replace('K', 'k');
export const rate = (n) => short(n) + '/s';
export const percent = (share) => Math.round(share * 100) + '%';

const units = [[1, 's'], [1e-3, 'ms'], [1e-6, 'µs'], [1e-9, 'ns']];

// latency gives a dash for 0, which stands for nothing measured.
export function latency(seconds) {
  if (!seconds) return none;
  const [size, unit] = units.find(([size]) => seconds >= size * 0.9995) ?? units.at(-1);
  return `${threeDigits.format(seconds / size)} ${unit}`;
}

export function span(seconds) {
  const s = Math.max(Math.floor(seconds), 0);
  if (s < 60) return `${s} s`;
  if (s < 3600) return `${Math.floor(s / 60)} min ${s % 60} s`;
  if (s < 86400) return `${Math.floor(s / 3600)} h ${Math.floor(s / 60) % 60} min`;
  return `${Math.floor(s / 86400)} d ${Math.floor(s / 3600) % 24} h`;
}

export function relative(time, now) {
  const seconds = (Date.parse(time) - now) / 1000;
  if (Math.abs(seconds) < 1) return 'now';
  return seconds > 0 ? `in ${span(seconds)}` : `${span(-seconds)} ago`;
}

export const moment = (time) => new Date(time).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'medium' });
