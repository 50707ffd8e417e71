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

/** Fill `element` again only if `facts` have changed, which keeps focus and half-made clicks. */
export function rebuild(element, facts, build) {
  const key = JSON.stringify(facts) ?? "";
  if (builtFrom.get(element) === key) return false;
  builtFrom.set(element, key);
  setChildren(element, build());
  return true;
}

/** Run a request with its control disabled, and show a refusal in `errorElement`. */
export async function attempt(control, errorElement, request) {
  control.disabled = true;
  errorElement.textContent = "";
  try {
    await request();
  } catch (error) {
    errorElement.textContent = error.message;
    errorElement.scrollIntoView({ block: "nearest" });
  } finally {
    control.disabled = false;
  }
}
