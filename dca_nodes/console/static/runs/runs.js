// The list of runs, and the one that is on show.

import { hrefTo, keep } from "../address.js";
import { attempt, byId, el, rebuild, setText } from "../dom.js";
import { clock, counted } from "../format.js";
import { ask, publish, topics, watch } from "../link.js";
import { copyButton } from "../people/invitation.js";
import { RESULTS } from "./results.js";

const STATES = {
  running: ["running", "var(--accent)"],
  stopping: ["stopping", "var(--accent)"],
  elsewhere: ["running elsewhere", "var(--accent)"],
  ended: ["ended", "var(--good)"],
  stopped: ["stopped", "var(--quiet)"],
  failed: ["failed", "var(--bad)"],
};
const list = byId("run-list");
const button = byId("run-action");
let askedAbout;
let isAsking = false;

const shown = () => topics.runs?.find(({ name }) => name === topics.run);
const isOver = ({ state }) => ["ended", "stopped", "failed"].includes(state);
const about = (run, what) => ask(`runs/${encodeURIComponent(run.name)}/${what}`);
const shareOf = ({ progress }) => `${progress?.total ? (100 * progress.done) / progress.total : 0}%`;

function actionOf(run) {
  if (["running", "stopping"].includes(run.state)) return "Stop";
  if (!isOver(run) || !run.kind || topics.closed) return "";
  if (run.kind === "tournament" && run.state !== "ended" && (run.has_results || run.state === "stopped")) return "Resume";
  return run.has_results ? "" : "Remove";
}

function progressOf(run, output = "") {
  if (run.state === "stopping") return "Saving what it has…";
  if (isOver(run)) return run.has_results ? "" : "It has no results.";
  if (!run.progress) return output.trimEnd().split("\n").at(-1) || "Starting…"; // It may be fetching or compiling.
  const { done, total } = run.progress;
  if (run.kind === "tournament") return `${done} of ${counted(total, "game")}`;
  return total ? `${clock(done)} of ${clock(Math.round(total))}` : clock(done);
}

function item({ name, title, started, state }) {
  const when = started && new Date(started).toLocaleString("en-GB", { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" });
  return el("li", {}, el("a", { href: hrefTo({ run: name }), "data-run": name, title },
    el("b", {}, title),
    el("span", { class: "chip", "--colour": STATES[state][1] }, STATES[state][0]),
    el("span", { class: "quiet" }, [name, when].filter(Boolean).join(" · ")),
    el("span", { class: "meter" })));
}

function showList() {
  const runs = topics.runs ?? [];
  const focused = document.activeElement.dataset.run;
  rebuild(list, [runs.map(({ name, started, state }) => [name, started, state]), topics.address], () =>
    (runs.length ? runs.map(item) : el("li", { class: "quiet" }, "What you start is listed here, with its results.")));
  list.querySelectorAll("a").forEach((link, index) => {
    link.ariaCurrent = runs[index] === shown() ? "true" : null;
    link.lastChild.hidden = !runs[index].progress?.total;
    link.lastChild.style.setProperty("--share", shareOf(runs[index]));
    if (link.dataset.run === focused) link.focus();
  });
}

function society(name) {
  const link = (view) => el("a", { href: hrefTo({ view: view.toLowerCase(), source: `live/${name}` }), "aria-label": `${view}: ${name}` }, view);
  return el("li", { class: "row" }, el("b", {}, name), ["Watch", "Learning", "Play"].map(link));
}

function showRun() {
  const run = shown();
  byId("run-shown").hidden = !run;
  if (!run) return;
  const details = topics.details?.name === run.name && topics.details.started === run.started ? topics.details : {};
  const [state, colour] = STATES[run.state];
  setText(byId("run-title"), `${run.name}: ${run.title}`);
  setText(byId("run-state"), state);
  byId("run-state").style.setProperty("--colour", colour);
  setText(button, actionOf(run));
  button.hidden = !actionOf(run);
  setText(byId("run-progress"), progressOf(run, details.output));
  byId("run-meter").hidden = !run.progress?.total;
  byId("run-meter").style.setProperty("--share", shareOf(run));
  setText(byId("run-problem"), [...new Set([run.problem, details.problem])].filter(Boolean).join("\n"));
  rebuild(byId("run-societies"), [run.name, run.societies], () => run.societies.map(society));
  rebuild(byId("run-results"), [run.name, details.results], () => details.results && RESULTS[run.kind](details.results, run));
  rebuild(byId("run-command"), [details.command, details.folder], () => details.command && [
    el("div", { class: "row" }, el("pre", {}, details.command.split(/(?<= )(?=--)/).map((part) => el("span", {}, part))), copyButton(details.command, "command")),
    el("p", { class: "quiet" }, "Its files are in ", el("code", {}, details.folder)),
  ]);
  setText(byId("run-output"), details.output ?? "");
}

/** One request at a time, and another if the run has changed meanwhile. */
async function loadDetails() {
  const run = shown();
  if (!run || topics.closed || isAsking || askedAbout === JSON.stringify(run)) return;
  [isAsking, askedAbout] = [true, JSON.stringify(run)];
  const details = await about(run, "details").catch((error) => ({ problem: error.message }));
  isAsking = false;
  publish({ details: { ...details, name: run.name, started: run.started } });
}

button.addEventListener("click", () => {
  const [run, action] = [shown(), button.textContent.toLowerCase()];
  attempt(button, byId("run-refusal"), async () => {
    await about(run, action);
    if (action === "remove") byId("start-run").focus();
  });
});

/** A console stops its runs as it ends, too late to say so. */
function stopAll() {
  const stop = (run) => (["running", "stopping"].includes(run.state) ? { ...run, state: "stopped", progress: null, societies: [] } : run);
  publish({ runs: topics.runs?.map(stop) });
}

keep("run");
watch("closed", null, () => topics.closed && stopAll());
watch("run", null, () => setText(byId("run-refusal"), ""));
// The newest is chosen only once, so that Stop never comes to mean a run that another page has started.
watch("runs run", byId("runs"), () => !topics.run && topics.runs?.length && publish({ run: topics.runs[0].name }));
watch("runs run address", byId("runs"), showList);
watch("runs run details", byId("runs"), () => {
  showRun();
  loadDetails();
});
