// A list of choices, such as players or maps. Each is picked from a menu, or typed.

import { el, setChildren } from "../dom.js";

const TYPED = "\n"; // No value holds a line break.
const NOT_BLANK = ".*\\S.*";

const option = ([value, label = value]) => el("option", { value }, label);

/** Fill a menu with `[value, label]` pairs. It keeps its choice if that is still there. */
export function offer(menu, pairs, usual = pairs[0]?.[0]) {
  const before = menu.value;
  setChildren(menu, pairs.map(option));
  menu.value = pairs.some(([value]) => value === before) ? before : usual;
}

export class Picker {
  #rows = [];
  #terms;

  constructor(element) {
    this.element = element;
  }

  /** `groups` has the `[value, label]` pairs under each heading. With `sides`, each row also picks one. */
  show(terms) {
    this.#terms = terms;
    const offered = Object.values(terms.groups).flat().map(([value]) => value);
    const kept = this.#rows.slice(0, terms.most).map((row, index) =>
      (row.choice === TYPED || offered.includes(row.choice) ? row : { ...row, choice: terms.usual[index] ?? offered[0] }));
    const usual = terms.usual.map((choice, side) => ({ choice, side: side % 2 }));
    this.#rows = kept.length ? [...kept, ...usual.slice(kept.length, terms.least)] : usual;
    this.#draw();
  }

  /** Begin again from the usual choices at the next `show`. */
  reset() {
    this.#rows = [];
  }

  get values() {
    return this.#rows.map(({ choice, text = "" }) => (choice === TYPED ? text.trim() : choice));
  }

  /** The values on each side that has any. */
  get teams() {
    return this.#terms.sides.map((_, side) => this.values.filter((_, index) => this.#rows[index].side === side)).filter((team) => team.length);
  }

  #draw(focused) {
    const { noun, most, groups } = this.#terms;
    const add = () => {
      const all = Object.values(groups).flat().map(([value]) => value);
      const fresh = this.#terms.repeats ? this.#rows.at(-1).choice : (all.find((value) => !this.values.includes(value)) ?? TYPED);
      this.#rows.push({ choice: fresh, side: this.#rows.length % 2 });
      this.#draw(this.#rows.length - 1);
    };
    setChildren(this.element,
      el("legend", {}, most > 1 ? `${noun}s` : noun),
      this.#rows.map((row, index) => this.#drawRow(row, index)),
      this.#rows.length < most && el("button", { type: "button", class: "add", onclick: add }, `Add a ${noun.toLowerCase()}`));
    if (focused === undefined) return;
    this.element.querySelectorAll(".choice")[focused].focus();
    this.element.dispatchEvent(new Event("input", { bubbles: true }));
  }

  #drawRow(row, index) {
    const { noun, least, most, groups, typed, sides } = this.#terms;
    const name = most > 1 ? `${noun} ${index + 1}` : noun;
    const text = el("input", { "aria-label": `${name}, typed`, placeholder: typed, required: "", pattern: NOT_BLANK, spellcheck: "false", value: row.text, oninput: () => (row.text = text.value) });
    const menu = el("select", { class: "choice", "aria-label": name, oninput: () => pick(menu.value) },
      Object.entries(groups).map(([label, pairs]) => pairs.length > 0 && el("optgroup", { label }, pairs.map(option))),
      option([TYPED, "Another…"]));
    const pick = (choice) => {
      menu.value = row.choice = choice;
      text.hidden = text.disabled = choice !== TYPED;
    };
    pick(row.choice);
    const side = sides && el("select", { "aria-label": `Side of ${name.toLowerCase()}`, oninput: () => (row.side = side.selectedIndex) }, sides.map((each) => option([each])));
    if (side) side.selectedIndex = row.side %= sides.length;
    const remove = () => {
      this.#rows.splice(index, 1);
      this.#draw(Math.max(index - 1, 0));
    };
    return el("div", { class: "pick" }, menu, side,
      most > 1 && el("button", { type: "button", "aria-label": `Remove ${name.toLowerCase()}`, disabled: this.#rows.length <= least && "", onclick: remove }, "×"),
      text);
  }
}
