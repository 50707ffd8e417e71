// A box that is scrolled to its end keeps its place when what is in it gets shorter, as when a bar goes away.

import { byId } from "./dom.js";
import { topics, watch } from "./link.js";

/** It lets go when one of the topics in `names` changes, since it then shows something else. */
function keepPlace(box, names) {
  const reach = (pixels) => box.style.setProperty("--reach", `${pixels}px`);
  box.classList.add("keeps-place");
  box.addEventListener("scroll", () => reach(box.scrollTop && Math.floor(box.scrollTop) + box.clientHeight));
  let shown;
  watch(names.join(" "), null, () => {
    const before = shown;
    shown = names.map((name) => topics[name]).join();
    if (shown !== before) reach(0);
  });
}

keepPlace(document.querySelector("main"), ["view", "source"]);
keepPlace(byId("side"), ["view", "source", "chosen"]);
