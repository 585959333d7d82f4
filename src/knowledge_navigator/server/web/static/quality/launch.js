// Starting an evaluation, and watching it.

import { RequestError, get, post, remove } from "../common/api.js";
import { confirm } from "../common/dialogs.js";
import { announce, constants, fill, h, pause } from "../common/dom.js";
import { number } from "../common/format.js";
import { button, callout, explained, field, select } from "../common/widgets.js";

const POLL_MS = 1000;
const ENDS = ["ready", "failed", "cancelled"];

async function questionsIn(file) {
  const lines = (await file.text()).split("\n");
  const row = (line, at) => {
    try {
      return line.trim() ? [JSON.parse(line)] : [];
    } catch {
      throw new RequestError(
        `Line ${at + 1} of ${file.name} is not JSON. Each line is one question, such as {"query": "…", "expected_answer": "…"}.`,
      );
    }
  };
  const questions = lines.flatMap(row);
  if (!questions.length) throw new RequestError(`${file.name} has no questions.`);
  return questions;
}

/** `onFinish` gets the id of the run that has ended. */
export function launcher(onFinish) {
  const element = h("div");
  let watched = null;

  function render(job) {
    const text = job.total
      ? `Evaluating: ${number(job.done)} of ${number(job.total)}`
      : job.state === "queued"
        ? "Waiting for its turn…"
        : "Preparing…";
    const bar = h("progress", {
      max: job.total || 1,
      value: job.total ? job.done : null,
      "aria-label": "The evaluation's progress",
    });
    const stop = button("quiet small spacer", "Stop", () => remove(`api/jobs/${job.job_id}`));
    fill(element, h("div.card.imports", h("div.row", h("h2", text), stop), bar));
  }

  async function watch(job) {
    watched = job.job_id;
    announce("The evaluation is running.");
    while (!ENDS.includes(job.state)) {
      render(job);
      await pause(POLL_MS);
      if (watched !== job.job_id) return;
      const last = job;
      job = await get(`api/eval/status/${job.job_id}`).catch((error) =>
        error.status === 404 ? { state: "failed", message: explained(error) } : last,
      );
    }
    watched = null;
    const ending =
      job.state === "ready" ? "The evaluation has finished." : (job.message ?? "The evaluation was stopped.");
    fill(element, job.state !== "ready" && callout(job.state === "failed" ? "bad" : "", h("p", ending)));
    announce(ending);
    onFinish(job.result?.run_id);
  }

  function start() {
    const file = h("input", { type: "file", accept: ".jsonl" });
    const strategy = select([
      ["", "The one that answers now"],
      ["all", "All, side by side"],
      ...constants.strategies.map((name) => [name, name]),
    ]);
    async function action() {
      const strategies = strategy.value === "all" ? constants.strategies : [strategy.value].filter(Boolean);
      watch(await post("api/eval/run", { questions: file.files[0] && (await questionsIn(file.files[0])), strategies }));
    }
    const hint =
      "A .jsonl file, asked of this library. Without one, the demo's questions are asked of the demo's documents.";
    return confirm({
      title: "Run an evaluation",
      content: [field("Your questions", file, hint), field("Strategy", strategy)],
      verb: "Run",
      action,
    });
  }

  /** Takes up an evaluation that began before the page was loaded. */
  async function resume() {
    const { jobs } = await get("api/jobs", { kind: "evaluation", active: true }).catch(() => ({ jobs: [] }));
    if (jobs.length && !watched) watch(jobs.at(-1));
  }

  return { element, start, resume };
}
