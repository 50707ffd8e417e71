// Building the page. Strings only ever become text nodes and attribute values, never markup.

export const byId = (id) => document.getElementById(id);

export const isShown = (element) => !element.closest("[hidden]");

/** Keys of `attributes` that begin with "on" are listeners, and those that begin with "--" are CSS variables. */
export const el = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value);
  }
  setChildren(element, ...children);
  return element;
}

/** Lists are flattened, and what is empty or false is left out. */
export function setChildren(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
}

export function setText(element, text) {
  if (element.textContent !== String(text)) element.textContent = text;
}

const builtFrom = new WeakMap();

const identityOf = (control) => [control.tagName, control.ariaLabel, control.name, control.textContent].join();

/** Fill `element` again only if `facts` have changed, which keeps half-made clicks. The focus stays on its control. */
export function rebuild(element, facts, build) {
  const key = JSON.stringify(facts) ?? "";
  if (builtFrom.get(element) === key) return false;
  builtFrom.set(element, key);
  const focused = element.contains(document.activeElement) && document.activeElement;
  setChildren(element, build());
  if (focused && focused !== document.activeElement) {
    const alike = [...element.querySelectorAll(focused.tagName)].filter((each) => identityOf(each) === identityOf(focused));
    if (alike.length === 1) alike[0].focus({ preventScroll: true });
  }
  return true;
}

const busy = new WeakSet();

/** Like `disabled`, but the control keeps the focus. One that waits for an answer stays off. */
export function setUsable(control, isUsable) {
  control.ariaDisabled = isUsable && !busy.has(control) ? null : "true";
}

/** Run a request, during which its control does nothing more, and show a refusal in `errorElement`. */
export async function attempt(control, errorElement, request) {
  if (busy.has(control)) return;
  busy.add(control);
  setUsable(control, false);
  errorElement.textContent = "";
  try {
    await request();
  } catch (error) {
    errorElement.textContent = error.message;
    errorElement.scrollIntoView({ block: "nearest" });
  } finally {
    busy.delete(control);
    setUsable(control, true);
  }
}

// Every control acts once for a double click or a held key.

const CONTROLS = "button, a[href], summary, [type=checkbox], #overhead";
const SLOWEST_DOUBLE_CLICK_MS = 1000;
const COVER_PIXELS = 16;

/** Takes the second click, whatever has come under the pointer since the first. Moving off it ends it. */
function coverAt(x, y) {
  const cover = el("div", { onmousedown: (event) => event.preventDefault(), onmouseleave: () => cover.remove() });
  const [left, top, size] = [x - COVER_PIXELS / 2, y - COVER_PIXELS / 2, COVER_PIXELS].map((length) => `${length}px`);
  Object.assign(cover.style, { position: "fixed", zIndex: 100, left, top, width: size, height: size });
  document.body.append(cover);
  setTimeout(() => cover.remove(), SLOWEST_DOUBLE_CLICK_MS);
}

addEventListener("click", (event) => {
  const control = event.target.closest?.(CONTROLS);
  if (!control) return;
  if (event.detail === 2 || control.ariaDisabled === "true") {
    event.preventDefault();
    event.stopPropagation();
  } else if (event.detail) coverAt(event.clientX, event.clientY); // A key's click has no detail.
}, { capture: true });

addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter" && event.target.matches(`${CONTROLS}, input`)) event.preventDefault();
}, { capture: true });
