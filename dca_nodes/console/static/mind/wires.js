// The inspector's list of one node's links. A row stays when its link is cut, so that no other takes its place.

import { el, setText, setUsable } from "../dom.js";
import { milliseconds } from "../format.js";

/** `order` is as in fields.js. */
export function wiresOf(node, order) {
  const list = el("ul", { class: "wires" });
  const rows = new Map();

  function row(sender, receiver) {
    const parts = { sender, receiver, about: el("small", { class: "quiet" }) };
    const button = (label, name, request) => el("button", { "aria-label": name, onclick: (event) => order(event.currentTarget, request) }, label);
    parts.undo = button("Undo", `Undo the unlinking of ${sender} from ${receiver}`, () => ({ do: "undo", change: parts.cutBy.id }));
    parts.unlink = button("Unlink", `Unlink ${sender} from ${receiver}`, () => ({ do: "unlink", sender, receiver }));
    parts.item = el("li", {}, el("span", {}, `${sender} → ${receiver}`), parts.about, parts.undo, parts.unlink);
    list.append(parts.item);
    return parts;
  }

  function show({ links }, history) {
    const cuts = history.filter(({ cut }) => cut).map(({ cut }) => cut);
    for (const ends of [...links.map(({ sender, receiver }) => [sender, receiver]), ...cuts]) {
      if (ends.includes(node) && !rows.has(String(ends))) rows.set(String(ends), row(...ends));
    }
    for (const [ends, parts] of rows) {
      const link = links.find(({ sender, receiver }) => sender === parts.sender && receiver === parts.receiver);
      parts.cutBy = !link && history.findLast(({ cut }) => String(cut) === ends);
      parts.item.classList.toggle("cut", !link);
      parts.item.title = link ? (link.only?.length ? `only ${link.only.join(", ")}` : link.types.join(", ")) : "";
      parts.undo.classList.toggle("absent", !parts.cutBy);
      setUsable(parts.undo, parts.cutBy);
      setUsable(parts.unlink, link);
      setText(parts.about, !link ? "unlinked" : !link.up ? "down" : link.idle ? "idle" : link.delay == null ? "" : `${milliseconds(link.delay)} ms`);
    }
  }
  return { list, show };
}
