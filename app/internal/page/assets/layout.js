// Lays out an acyclic graph in columns, from left to right, with few crossings.

const sweeps = 8;
const laneHeight = 8; // of an edge that passes through a column
const margin = 22;

// layout takes ids, edges as {from, to}, and {width, height, gapX, gapY} of a box. It returns the size of the whole,
// each box's corner by id, and for each edge, in order, its path and a place for its label if there is room for one.
export function layout(ids, edges, box) {
  const spots = new Map(ids.map((id) => [id, { height: box.height, before: [], after: [] }]));
  assignColumns(spots, edges);
  const routes = edges.map(({ from, to }) => route(spots.get(from), spots.get(to)));

  let top = margin;
  for (const group of connected([...spots.values()])) {
    const columns = [];
    for (const spot of group) (columns[spot.column] ??= []).push(spot);
    arrange(columns.filter(Boolean), box.gapY);
    const shift = top - Math.min(...group.map((s) => s.y - s.height / 2));
    for (const spot of group) Object.assign(spot, { x: margin + spot.column * (box.width + box.gapX), y: spot.y + shift });
    top = Math.max(...group.map((s) => s.y + s.height / 2)) + box.gapY;
  }

  const labels = [];
  return {
    width: Math.max(0, ...[...spots.values()].map((s) => s.x)) + box.width + margin,
    height: top - box.gapY + margin,
    corners: new Map([...spots].map(([id, s]) => [id, { x: s.x, y: s.y - s.height / 2 }])),
    edges: routes.map((stops) => ({ path: pathOf(stops, box), label: placeLabel(stops, box, labels) })),
  };
}

// assignColumns puts each box after all that feed it, and then moves each source next to its nearest subscriber.
function assignColumns(spots, edges) {
  const feeders = Map.groupBy(edges, (e) => e.to);
  const columnOf = (id) => (spots.get(id).column ??= 1 + Math.max(-1, ...(feeders.get(id) ?? []).map((e) => columnOf(e.from))));
  for (const id of spots.keys()) columnOf(id);
  for (const [id, outputs] of Map.groupBy(edges, (e) => e.from)) {
    if (!feeders.has(id)) spots.get(id).column = Math.min(...outputs.map((e) => columnOf(e.to))) - 1;
  }
}

// route joins two boxes by way of a lane in each column between them.
function route(from, to) {
  const stops = [from];
  for (let column = from.column + 1; column <= to.column; column++) {
    const next = column === to.column ? to : { column, height: laneHeight, before: [], after: [] };
    stops.at(-1).after.push(next);
    next.before.push(stops.at(-1));
    stops.push(next);
  }
  return stops;
}

function connected(spots) {
  const seen = new Set();
  const visit = (spot) => (seen.has(spot) ? [] : (seen.add(spot), [spot, ...[...spot.after, ...spot.before].flatMap(visit)]));
  return spots.map(visit).filter((group) => group.length > 0);
}

// arrange sweeps to and fro, and moves each spot towards the middle of its neighbours on the side that it came from.
function arrange(columns, gap) {
  for (const column of columns) stack(column, column.map(() => 0), gap);
  for (let sweep = 0; sweep <= sweeps; sweep++) {
    const side = sweep % 2 ? 'after' : 'before';
    for (const column of sweep % 2 ? columns.toReversed() : columns) {
      const wish = (spot) => (spot[side].length ? spot[side].reduce((sum, s) => sum + s.y, 0) / spot[side].length : spot.y);
      column.sort((a, b) => wish(a) - wish(b));
      stack(column, column.map(wish), gap);
    }
  }
}

// stack keeps a column's order and gaps, as near to the wishes as it can: spots that would overlap move as a block.
function stack(column, wishes, gap) {
  const blocks = [];
  const middle = (block) => block.sum / block.spots.length;
  let offset = 0;
  column.forEach((spot, i) => {
    spot.y = offset + spot.height / 2;
    offset += spot.height + gap;
    let block = { spots: [spot], sum: wishes[i] - spot.y };
    while (blocks.length && middle(blocks.at(-1)) > middle(block)) {
      const above = blocks.pop();
      block = { spots: above.spots.concat(block.spots), sum: above.sum + block.sum };
    }
    blocks.push(block);
  });
  for (const block of blocks) for (const spot of block.spots) spot.y += middle(block);
}

function pathOf(stops, box) {
  let path = `M${stops[0].x + box.width},${stops[0].y}`;
  stops.slice(1).forEach((stop, i) => {
    const bend = stop.x - box.gapX / 2;
    path += `C${bend},${stops[i].y} ${bend},${stop.y} ${stop.x},${stop.y}`;
    if (stop !== stops.at(-1)) path += `h${box.width}`;
  });
  return path;
}

// placeLabel tries the middle of each stretch of an edge, and takes the first that no other label is near.
function placeLabel(stops, box, taken) {
  const lanes = stops.slice(1, -1).map((stop) => ({ x: stop.x + box.width / 2, y: stop.y }));
  const gaps = [0.5, 0.75, 0.25].flatMap((along) => stops.slice(1).map((stop, i) => ({
    x: stop.x - box.gapX * (0.5 - (along - 0.5) * 0.6), y: stops[i].y + (stop.y - stops[i].y) * along,
  })));
  const free = [...lanes, ...gaps].find((p) => !taken.some((other) => Math.abs(other.x - p.x) < 50 && Math.abs(other.y - p.y) < 16));
  if (free) taken.push(free);
  return free;
}
