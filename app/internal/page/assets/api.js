// Calls the server's JSON API.

const patience = 15000;

// Paths are relative, so that the page works below a proxy's prefix. The base leaves out any password in the address.
const base = location.origin + location.pathname;

export function get(path, query = {}) {
  return call(path + '?' + new URLSearchParams(query));
}

export function post(path, body = {}) {
  return call(path, { method: 'POST', headers: { 'Content-Type': 'application/json' }, body: JSON.stringify(body) });
}

// getHealth has an answer for a program that is unwell too.
export async function getHealth() {
  return (await send('readyz')).json();
}

function send(path, options) {
  return fetch(new URL(path, base), { ...options, signal: AbortSignal.timeout(patience) });
}

async function call(path, options) {
  const response = await send(path, options);
  const isJSON = response.headers.get('Content-Type')?.includes('json');
  const answer = isJSON ? await response.json() : { error: await response.text() };
  if (!response.ok) throw new Error(answer.error || `the server answered ${response.status}`);
  return answer;
}
