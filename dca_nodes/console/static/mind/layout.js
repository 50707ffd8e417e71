// Where the nodes of a graph go, and how its links run between them. Nothing here touches the page.

const LANE = 6;
const LANES = 3;
const GUTTER = 9;
const SHIFT = 16;

/**
 * Each node's rank: its longest way from the first node. A link that would close a cycle leads back, and does
 * not count. A society names the way of a tick first, so links are taken in its order, after those of proposals.
 * Those to the source of ticks come last, so that it stays first however the society is rewired.
 */
export function ranksOf(nodes, links) {
  const names = nodes.map(({ name }) => name);
  const source = nodes.find((node) => node.opens_ticks)?.name;
  const senders = new Map(names.map((name) => [name, []]));
  function follows(name, other) {
    const earlier = new Set([name]);
    for (const each of earlier) senders.get(each).forEach((sender) => earlier.add(sender));
    return earlier.has(other);
  }
  const turn = ({ types, receiver }) => (receiver === source ? 2 : types.includes("Proposal") ? 0 : 1);
  for (const { sender, receiver } of links.toSorted((a, b) => turn(a) - turn(b))) {
    if (senders.has(sender) && senders.has(receiver) && !follows(sender, receiver)) senders.get(receiver).push(sender);
  }
  const ranks = new Map();
  function rankOf(name) {
    if (!ranks.has(name)) ranks.set(name, Math.max(-1, ...senders.get(name).map(rankOf)) + 1);
    return ranks.get(name);
  }
  names.forEach(rankOf);
  return ranks;
}

/**
 * For each link, an SVG path with its arrowhead, and whether it leads back.
 * `boxes` are the nodes' rectangles by name, each with its `host`. Ranks run to
 * the right, or downwards if `upright`. A link that would cross a node goes round by a lane at the side.
 */
export function routes(links, boxes, upright) {
  const point = (along, across) => (upright ? `${across} ${along}` : `${along} ${across}`);
  const oriented = ({ left, right, top, bottom, host }) => {
    const [start, end, near, far] = upright ? [top, bottom, left, right] : [left, right, top, bottom];
    return { host, start, end, near, far, middle: (near + far) / 2, centre: (start + end) / 2 };
  };
  const all = [...boxes.values()].map(oriented);
  const lanes = { near: new Map(), far: new Map() };
  const head = (along, across, forward, sideways) =>
    `M${point(along - 5 * forward - 4 * sideways, across - 5 * sideways - 4 * forward)}L${point(along, across)}` +
    `L${point(along - 5 * forward + 4 * sideways, across - 5 * sideways + 4 * forward)}`;

  function direct(from, to, [begin, finish], shift) {
    const way = Math.sign(finish - begin);
    const bend = finish - way * Math.min(Math.abs(finish - begin), 30);
    const [half, a, b] = [(bend + finish) / 2, from.middle + shift, to.middle + shift];
    return `M${point(begin, a)}L${point(bend, a)}C${point(half, a)} ${point(half, b)} ${point(finish - 4 * way, b)}L${point(finish, b)}${head(finish, b, way, 0)}`;
  }

  /** Out into the gap beside the sender, along a lane, and in by the gap beside the receiver. */
  function byLane(sender, from, to, forward) {
    const [side, out, way, shift] = forward ? ["near", -1, 1, -SHIFT] : ["far", 1, -1, SHIFT];
    const [begin, finish] = forward ? [from.end, to.start] : [from.start, to.end];
    const [leave, enter, a, b] = [begin + way * GUTTER, finish - way * GUTTER, from.middle + shift, to.middle + shift];
    // A sender's links share one lane, and so read as one line with branches.
    if (!lanes[side].has(sender)) lanes[side].set(sender, lanes[side].size % LANES);
    const reached = links.filter((link) => link.sender === sender).map(({ receiver }) => oriented(boxes.get(receiver)));
    const ends = [from, ...reached.filter((box) => box.start > from.end === forward)];
    const [low, high] = [Math.min(...ends.map((box) => box.end)), Math.max(...ends.map((box) => box.start))];
    const isInTheWay = (box) => box.end > low && box.start < high && (upright || [from.host, to.host].includes(box.host));
    const passed = [from, to, ...all.filter(isInTheWay)];
    const lane = out * (Math.max(...passed.map((box) => out * box[side])) + 10 + LANE * lanes[side].get(sender));
    const corners = [[begin, a], [leave, a], [leave, lane], [enter, lane], [enter, b], [finish, b]];
    return `M${corners.map((corner) => point(...corner)).join("L")}${head(finish, b, way, 0)}`;
  }

  return links.map(({ sender, receiver }) => {
    const [from, to] = [oriented(boxes.get(sender)), oriented(boxes.get(receiver))];
    const forward = to.start > from.end;
    const gap = forward ? [from.end, to.start] : [from.start, to.end];
    const shift = forward ? 0 : SHIFT;
    const blocked = all.some((box) =>
      box.start > Math.min(...gap) && box.end < Math.max(...gap) && box.near < from.middle + shift && from.middle + shift < box.far);
    const goesRound = blocked || !(forward || to.end < from.start);
    return { d: goesRound ? byLane(sender, from, to, forward) : direct(from, to, gap, shift), isBack: !forward };
  });
}
