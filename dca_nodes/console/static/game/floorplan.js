// A level's mesh cut at one height, as outlines to draw from above.

const FLOATS = 8;
const HEADROOM = 40;
const LIQUIDS = { water: "#24569c", lava: "#c2481a", slime: "#4f8f22" };
export const ZONES = { pad: "#7d7040", teleporter: "#65528c" };
const DOORS = { door_blue: "#4d7dff", door_red: "#ff4438", button: "#9be37f" };

function* triangles({ vertices }, { first, count }) {
  for (let at = first * FLOATS; at < (first + count) * FLOATS; at += 3 * FLOATS) {
    const corners = [0, 1, 2].map((corner) => vertices.subarray(at + corner * FLOATS, at + corner * FLOATS + 3));
    yield { corners, up: vertices[at + 5] };
  }
}

/** The sky may lie all round a level, and under it. */
const isSky = (batch) => batch.texture === "sky";

/** The least and the greatest x and y. Null if there is only sky. */
export function extentOf(mesh) {
  const [low, high] = [[Infinity, Infinity], [-Infinity, -Infinity]];
  for (const { first, count } of mesh.batches.filter((batch) => !isSky(batch) && !ZONES[batch.texture])) {
    for (let at = first * FLOATS; at < (first + count) * FLOATS; at += FLOATS) {
      for (const axis of [0, 1]) {
        low[axis] = Math.min(low[axis], mesh.vertices[at + axis]);
        high[axis] = Math.max(high[axis], mesh.vertices[at + axis]);
      }
    }
  }
  return low[0] < high[0] ? { low, high } : null;
}

/** Floors to fill in order, the walls that cross `height`, and the shape of each moving model. */
export function floorplan(mesh, height) {
  const [floors, movers, walls] = [new Map(), new Map(), new Path2D()];
  for (const batch of mesh.batches.filter((each) => !isSky(each))) {
    for (const { corners, up } of triangles(mesh, batch)) {
      if (batch.model && up > 0.7) {
        const colour = DOORS[batch.texture] ?? "#b8963e";
        if (!movers.has(batch.model)) movers.set(batch.model, { colour, path: new Path2D() });
        addTriangle(movers.get(batch.model).path, corners);
      } else if (up > 0.7) {
        const rise = Math.round((Math.min(...corners.map((corner) => corner[2])) - height) / 8) * 8;
        const key = `${rise} ${LIQUIDS[batch.texture] ?? ZONES[batch.texture]}`;
        if (!floors.has(key)) floors.set(key, { ...shade(rise, batch.texture), path: new Path2D() });
        addTriangle(floors.get(key).path, corners);
      } else if (!batch.model && !batch.translucent) {
        addCut(walls, corners, height);
      }
    }
  }
  return { floors: [...floors.values()].sort((a, b) => a.order - b.order), walls, movers };
}

/** The height of the floor at x and y: the highest that is not overhead, or else the lowest. Null if none. */
export function floorAt(mesh, movers, [x, y], height) {
  const [below, above] = [[], []];
  for (const batch of mesh.batches.filter((each) => !isSky(each) && !ZONES[each.texture])) {
    const [dx, dy, dz] = movers.find(({ model }) => model === batch.model)?.offset ?? [0, 0, 0];
    for (const { corners, up } of triangles(mesh, batch)) {
      const z = up > 0.7 ? heightIn(corners, x - dx, y - dy) : null;
      if (z !== null) (z + dz > height + HEADROOM ? above : below).push(z + dz);
    }
  }
  return below.length ? Math.max(...below) : above.length ? Math.min(...above) : null;
}

function heightIn([a, b, c], x, y) {
  const area = (p, q) => (p[0] - x) * (q[1] - y) - (q[0] - x) * (p[1] - y);
  const parts = [area(b, c), area(c, a), area(a, b)];
  const whole = parts[0] + parts[1] + parts[2];
  if (!whole || parts.some((part) => part / whole < 0)) return null;
  return (parts[0] * a[2] + parts[1] * b[2] + parts[2] * c[2]) / whole;
}

/** Lower floors are darker. Those overhead are drawn first, so that they hide nothing, and zones last. */
function shade(rise, texture) {
  if (ZONES[texture]) return { colour: ZONES[texture], order: Number.MAX_SAFE_INTEGER };
  const colour = LIQUIDS[texture] ?? `hsl(218 22% ${Math.max(17, Math.min(27 + rise / 12, 32))}%)`;
  return { colour, order: rise > HEADROOM ? rise - 1e6 : rise };
}

function addTriangle(path, [a, b, c]) {
  path.moveTo(a[0], a[1]);
  path.lineTo(b[0], b[1]);
  path.lineTo(c[0], c[1]);
}

function addCut(path, corners, height) {
  const crossings = [];
  corners.forEach((a, index) => {
    const b = corners[(index + 1) % 3];
    if (a[2] < height === b[2] < height) return;
    const share = (height - a[2]) / (b[2] - a[2]);
    crossings.push([a[0] + (b[0] - a[0]) * share, a[1] + (b[1] - a[1]) * share]);
  });
  if (!crossings.length) return;
  path.moveTo(...crossings[0]);
  path.lineTo(...crossings[1]);
}
