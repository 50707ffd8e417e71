// The organiser's list of human trials and BotPrize contests. A panel's buttons stay while its news changes.

import { attempt, byId, el, rebuild, setText, setUsable } from "../dom.js";
import { counted } from "../format.js";
import { ask, topics, watch } from "../link.js";
import { invitation } from "./invitation.js";
import { offerChange } from "./studyforms.js";

const STATES = { elsewhere: "open in another console", copy: "opened file" };
const meter = (share) => el("span", { class: "meter", "--share": `${100 * share}%` });
const quiet = (...children) => el("p", { class: "quiet" }, children);

function table(caption, headings, rows) {
  return el("table", {}, caption && el("caption", {}, caption),
    el("tr", {}, headings.map((heading) => el("th", {}, heading))),
    rows.map((cells) => el("tr", {}, cells.map((cell) => el("td", {}, String(cell ?? "–"))))));
}

function trialFacts({ played, found, total, others, levels, seed }) {
  return [
    meter(played / total),
    quiet(`${played} of ${counted(total, "level")} played, ${counted(found, "CD")} found. Levels: ${levels}. Seed: ${seed}.`,
      others > 0 && ` Also kept: ${counted(others, "other level")}.`),
  ];
}

function contestFacts({ games, judged, bots, confederates, scores, terms, scripted, imperfect }) {
  const humanness = (caption, who, rows) =>
    table(caption, [who, "Mean rating", "Judges convinced"], rows.map((row) => [row.name, row.mean?.toFixed(1), row.convinced]));
  const rounds = scores[0].rounds.map((_, round) => [round + 1, ...scores.map((column) => column.rounds[round])]);
  return [
    meter(judged / games),
    quiet(`${judged} of ${counted(games, "game")} judged, on ${terms.map}. Only final ratings count.`),
    imperfect && quiet("With two or six of each, no rotation is perfect: judges meet everyone once, but a bot meets some confederates twice."),
    scripted && el("p", { class: "error" }, "A program drove a browser in these rounds. They are not people's ratings."),
    el("div", { class: "tables" },
      humanness("Humanness ratings", "Bot", bots),
      table("Game scores", ["Round", ...scores.map(({ bot }) => bot)], [...rounds, ["Total", ...scores.map(({ total }) => total)]]),
      humanness("The people, for comparison", "Confederate", confederates)),
  ];
}

const KINDS = {
  trials: {
    name: ({ participant, path }) => participant ?? path.split("/").at(-1),
    people: ({ participant, step, link }) => (link ? [{ name: participant, role: "participant", step, link }] : []),
    terms: ({ levels, seed }) => ({ levels, seed }),
    facts: trialFacts,
    attempt: "dropped attempt",
  },
  contests: {
    name: ({ path }) => path.replace(/\/ratings\.json$/, "").split("/").at(-1),
    people: ({ people }) => people ?? [],
    terms: ({ terms }) => terms,
    facts: contestFacts,
    attempt: "dropped game",
  },
};

/** Returns the panel, and a function that brings it up to date. */
function studyPanel(kind) {
  const { name, people, terms, facts, attempt: noun } = KINDS[kind];
  let study;
  const error = el("p", { class: "error", role: "alert" });
  const alarm = el("p", { class: "error alarm", role: "alert" });
  const [title, chip, links, body, where] = [el("h2", {}), el("span", { class: "chip" }), el("div", {}), el("div", { class: "study-facts" }), el("code", {})];
  const [droppedCount, droppedList] = [el("summary", {}), el("div", {})];
  const dropped = el("details", { class: "dropped" }, droppedCount, droppedList);

  const order = (verb) => attempt(buttons, error, () => ask(`studies/${verb}`, { path: study.path }));
  function cancelUnlessPlaying() {
    const isPlaying = people(study).some(({ step }) => ["starting", "playing"].includes(step));
    if (!isPlaying || confirm("Someone is playing, and that attempt will be dropped. Cancel the study?")) order("cancel");
  }
  const resume = el("button", { onclick: () => order("resume") }, "Resume");
  const change = el("button", { onclick: () => offerChange(kind, name(study), study.path, terms(study)) }, "Change…");
  const cancel = el("button", { onclick: cancelUnlessPlaying, title: "End it. Its results are kept." }, "Cancel");
  const buttons = el("div", { class: "row study-buttons" }, resume, change, cancel);
  const panel = el("section", { class: "panel study" },
    el("header", { class: "row" }, title, chip, buttons), error, alarm, links, body, dropped, quiet(where));

  function update(news) {
    if (study?.state !== news.state) setText(error, "");
    study = news;
    const { state, finished, unsaved, problem, path, dropped: drops = [] } = study;
    panel.ariaLabel = name(study);
    panel.dataset.state = state;
    setText(title, name(study));
    setText(chip, STATES[state] ?? (finished && state !== "cancelled" ? "finished" : state));
    setUsable(resume, state === "cancelled" || (state === "stopped" && !finished));
    setUsable(change, !(finished && kind === "contests"));
    setUsable(cancel, state === "open" || (state === "stopped" && !finished));
    buttons.hidden = !["open", "stopped", "cancelled"].includes(state);
    setText(alarm, unsaved ? `Not saved: ${unsaved}. The console keeps the results, and tries again each second. Mend that before you stop it.` : (problem ?? ""));
    rebuild(links, people(study), () => people(study).map(invitation));
    rebuild(body, study, () => !problem && facts(study));
    dropped.hidden = !drops.length;
    setText(droppedCount, `${counted(drops.length, noun)}, not counted`);
    rebuild(droppedList, drops, () => table("", ["What", "Began", "Why"], drops.map(({ what, began, reason }) => [what, began.slice(0, 16).replace("T", " "), reason])));
    setText(where, state === "copy" ? `To go on with it: dca console ${path}` : path);
  }
  return { panel, update };
}

for (const kind of Object.keys(KINDS)) {
  let shown = new Map();
  watch(kind, byId("studies"), () => {
    const list = byId(kind);
    const next = new Map();
    for (const study of topics[kind] ?? []) {
      const key = study.state === "copy" ? JSON.stringify(study) : study.path;
      next.set(key, shown.get(key) ?? studyPanel(kind));
      next.get(key).update(study);
    }
    for (const [key, { panel }] of shown) if (!next.has(key)) panel.remove();
    [...next.values()].forEach(({ panel }, place) => list.children[place] === panel || list.insertBefore(panel, list.children[place] ?? null));
    shown = next;
  });
}
