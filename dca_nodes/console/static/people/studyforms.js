// The forms that begin a study, and the dialogue that borrows their fields to change one.

import { attempt, byId, setChildren, setText } from "../dom.js";
import { ask } from "../link.js";

const lines = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean);

const KINDS = {
  trials: {
    form: byId("new-trial"),
    hint: "Results are kept, also of levels that you take out. The seed is fixed once a level is played. The link stays the same.",
    request: ({ levels, seed, ...rest }) => ({ ...rest, levels: levels.trim() || null, seed: seed ? Number(seed) : null }),
  },
  contests: {
    form: byId("new-contest"),
    hint: "Games that have been played stay as they were, so they fix the map, the minutes and their own players' places.",
    request: ({ judges, confederates, bots, map, minutes }) => ({
      judges: lines(judges), confederates: lines(confederates), bots: lines(bots), map: map.trim(), minutes: Number(minutes),
    }),
  },
};

function onSubmit(form, send) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const fields = Object.fromEntries(new FormData(form));
    attempt(form.querySelector(".primary"), form.querySelector(".error"), () => send(fields));
  });
}

const dialogue = byId("change-study");
let changing;

export function offerChange(kind, name, path, terms) {
  changing = { kind, path };
  const fields = KINDS[kind].form.querySelector(".fields").cloneNode(true);
  for (const input of fields.querySelectorAll("[name]")) {
    if (input.name in terms) input.value = [terms[input.name]].flat().join("\n");
    else input.closest("label").remove();
  }
  setText(dialogue.querySelector("h2"), `Change ${name}`);
  setText(dialogue.querySelector(".quiet"), KINDS[kind].hint);
  setText(dialogue.querySelector(".error"), "");
  setChildren(byId("changed-fields"), fields);
  dialogue.showModal();
}

for (const [kind, { form, request }] of Object.entries(KINDS)) onSubmit(form, (fields) => ask(kind, request(fields)));
onSubmit(dialogue.querySelector("form"), async (fields) => {
  const { kind, path } = changing;
  await ask(`${kind}/change`, { ...KINDS[kind].request(fields), path });
  dialogue.close();
});
byId("leave-study").addEventListener("click", () => dialogue.close());
dialogue.addEventListener("close", () => setChildren(byId("changed-fields")));
