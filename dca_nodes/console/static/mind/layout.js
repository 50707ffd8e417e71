// Where the nodes of a graph go, and how its links run between them. Nothing here touches the page.

const LANE = 7;
const CORNER = 8;

/** Each node's rank: its longest way from the first node, leaving out links that close a cycle. */
export function ranksOf(names, links) {
  const [order, visited] = [[], new Set()];
  const receivers = (name) => links.filter((link) => link.sender === name).map((link) => link.receiver);
  function visit(name) {
    if (visited.has(name)) return;
    visited.add(name);
    receivers(name).forEach(visit);
    order.unshift(name);
  }
  names.forEach(visit);
  const ranks = new Map(order.map((name) => [name, 0]));
  order.forEach((name, index) => {
    for (const receiver of receivers(name)) {
      if (order.indexOf(receiver) > index) ranks.set(receiver, Math.max(ranks.get(receiver), ranks.get(name) + 1));
    }
  });
  return ranks;
}

/**
 * An SVG path for each link, with its arrowhead. `boxes` are the nodes' rectangles by name. Ranks run to
 * the right, or downwards if `upright`. A link that would cross a node goes round by a lane at the side.
 */
export function routes(links, boxes, upright) {
  const point = (along, across) => (upright ? `${across} ${along}` : `${along} ${across}`);
  const oriented = ({ left, right, top, bottom }) => {
    const [start, end, near, far] = upright ? [top, bottom, left, right] : [left, right, top, bottom];
    return { start, end, near, far, middle: (near + far) / 2, centre: (start + end) / 2 };
  };
  const all = [...boxes.values()].map(oriented);
  const lanesUsed = { near: 0, far: 0 };
  const head = (along, across, forward, sideways) =>
    `M${point(along - 5 * forward - 4 * sideways, across - 5 * sideways - 4 * forward)}L${point(along, across)}` +
    `L${point(along - 5 * forward + 4 * sideways, across - 5 * sideways + 4 * forward)}`;

  function direct(from, to, [begin, finish], shift) {
    const way = Math.sign(finish - begin);
    const bend = finish - way * Math.min(Math.abs(finish - begin), 30);
    const [half, a, b] = [(bend + finish) / 2, from.middle + shift, to.middle + shift];
    return `M${point(begin, a)}L${point(bend, a)}C${point(half, a)} ${point(half, b)} ${point(finish - 4 * way, b)}L${point(finish, b)}${head(finish, b, way, 0)}`;
  }

  function byLane(from, to, side) {
    const [out, way] = [side === "near" ? -1 : 1, Math.sign(to.centre - from.centre) || 1];
    const [low, high] = [Math.min(from.start, to.start), Math.max(from.end, to.end)];
    const passed = all.filter((box) => box.end > low && box.start < high);
    const lane = out * (Math.max(...passed.map((box) => out * box[side])) + 12 + LANE * (lanesUsed[side]++ % 2));
    return `M${point(from.centre, from[side])}L${point(from.centre, lane - out * CORNER)}` +
      `Q${point(from.centre, lane)} ${point(from.centre + way * CORNER, lane)}L${point(to.centre - way * CORNER, lane)}` +
      `Q${point(to.centre, lane)} ${point(to.centre, lane - out * CORNER)}L${point(to.centre, to[side])}${head(to.centre, to[side], 0, -out)}`;
  }

  return links.map(({ sender, receiver }) => {
    const [from, to] = [oriented(boxes.get(sender)), oriented(boxes.get(receiver))];
    const forward = to.start > from.end;
    const gap = forward ? [from.end, to.start] : [from.start, to.end];
    const blocked = all.some((box) =>
      box.start > Math.min(...gap) && box.end < Math.max(...gap) && box.near < from.middle && from.middle < box.far);
    if (blocked || !(forward || to.end < from.start)) return byLane(from, to, forward ? "near" : "far");
    return direct(from, to, gap, forward ? 0 : 16);
  });
}
