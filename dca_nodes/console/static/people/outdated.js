// A page that has lost its console asks whether another run has taken its place, and passes on what that says.

import { byId } from "../dom.js";
import { topics, watch } from "../link.js";

const GONE = 410;
const notice = byId("outdated");

watch("lost", null, async () => {
  if (!topics.lost || !notice.hidden) return;
  const answer = await fetch("icon.svg").catch(() => null);
  if (answer?.status !== GONE) return;
  notice.textContent = await answer.text();
  notice.hidden = false;
});
