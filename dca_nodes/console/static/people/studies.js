// The organiser's side of human trials and BotPrize rounds.

import { attempt, byId, el, rebuild } from "../dom.js";
import { counted } from "../format.js";
import { ask, topics, watch } from "../link.js";
import { invitation } from "./invitation.js";

const lines = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean);
const meter = (share) => el("span", { class: "meter", "--share": `${100 * share}%` });
const quiet = (...children) => el("p", { class: "quiet" }, children);

function onSubmit(form, path, request) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const fields = Object.fromEntries(new FormData(form));
    attempt(form.querySelector("button"), form.querySelector(".error"), () => ask(path, request(fields)));
  });
}

function table(caption, headings, rows) {
  return el("table", {}, el("caption", {}, caption),
    el("tr", {}, headings.map((heading) => el("th", {}, heading))),
    rows.map((cells) => el("tr", {}, cells.map((cell) => el("td", {}, String(cell ?? "–"))))));
}

function trialPanel({ participant, step, link, played, found, total, folder }) {
  return el("section", { class: "panel" },
    invitation({ name: participant, step, link }),
    meter(played / total),
    quiet(`${played} of ${counted(total, "level")} played, ${counted(found, "CD")} found`),
    quiet(el("code", {}, folder)));
}

function contestPanel({ people, games, judged, bots, confederates, scores, path, problem, scripted, imperfect }) {
  const humanness = (caption, who, rows) =>
    table(caption, [who, "Mean rating", "Judges convinced"], rows.map((row) => [row.name, row.mean?.toFixed(1), row.convinced]));
  const rounds = scores[0].rounds.map((_, round) => [round + 1, ...scores.map((column) => column.rounds[round])]);
  return el("section", { class: "panel" },
    el("h2", {}, "Rounds", el("span", { class: "quiet" }, `${judged} of ${counted(games, "game")} judged`)),
    meter(judged / games),
    el("div", {}, people.map(invitation)),
    el("p", { class: "error" }, problem),
    imperfect && quiet("With two or six of each, no rotation is perfect: judges meet everyone once, but a bot meets some confederates twice."),
    scripted && el("p", { class: "error" }, "A program drove a browser in these rounds. They are not people's ratings."),
    el("div", { class: "tables" },
      humanness("Humanness ratings", "Bot", bots),
      table("Game scores", ["Round", ...scores.map(({ bot }) => bot)], [...rounds, ["Total", ...scores.map(({ total }) => total)]]),
      humanness("The people, for comparison", "Confederate", confederates)),
    quiet(el("code", {}, path)));
}

onSubmit(byId("new-trial"), "trials", (fields) => ({ ...fields, seed: Number(fields.seed) }));
onSubmit(byId("new-contest"), "contests", ({ judges, confederates, bots, map, minutes }) => ({
  judges: lines(judges), confederates: lines(confederates), bots: lines(bots), map: map.trim(), minutes: Number(minutes),
}));

watch("trials", byId("studies"), () => rebuild(byId("trials"), topics.trials, () => topics.trials?.map(trialPanel)));
watch("contests", byId("studies"), () => rebuild(byId("contests"), topics.contests, () => topics.contests?.map(contestPanel)));
