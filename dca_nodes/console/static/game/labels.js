// Words on a canvas, each beside its point, clear of the edges and, if there is room, of players and of one another.

const [HEIGHT, GAP, PADDING] = [16, 12, 4];
const LONGEST = 36;

/** Each mark has an `x` and a `y` in pixels. The last that has a `label` gets the best place. */
export function drawLabels(pen, marks, [width, height]) {
  const taken = marks.filter(({ isLarge }) => isLarge).map(({ x, y }) => ({ left: x - 6, right: x + 6, top: y - HEIGHT / 2 }));
  const within = (at, length, room) => Math.max(Math.min(at, room - length), 0);
  const isFree = (box) => taken.every((other) => Math.abs(box.top - other.top) >= HEIGHT || box.left > other.right || other.left > box.right);
  pen.font = `600 11px ${getComputedStyle(pen.canvas).fontFamily}`;
  pen.textBaseline = "middle";
  for (const { label: text, colour, x, y: at } of marks.filter(({ label }) => label).reverse()) {
    const shown = text.length > LONGEST ? `${text.slice(0, LONGEST - 1)}…` : text;
    const length = pen.measureText(shown).width + 2 * PADDING;
    const left = within(x - length / 2, length, width);
    const y = within(at, 0, height);
    const tops = [0, 1].flatMap((row) => [y + GAP + row * HEIGHT, y - GAP - 7 - (row + 1) * HEIGHT]);
    const boxes = tops.filter((top) => top === within(top, HEIGHT, height)).map((top) => ({ left, right: left + length, top }));
    const box = boxes.find(isFree) ?? boxes[0];
    if (!box) continue;
    taken.push(box);
    pen.fillStyle = "#0d1016cc";
    pen.fill(rounded(box.left, box.top, length));
    pen.fillStyle = colour;
    pen.fillText(shown, box.left + PADDING, box.top + HEIGHT / 2 + 0.5);
  }
}

function rounded(left, top, length) {
  const path = new Path2D();
  path.roundRect(left, top, length, HEIGHT - 1, 4);
  return path;
}
