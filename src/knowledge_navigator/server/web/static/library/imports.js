// Sends files a few at a time, and follows each import until its document is searchable.

import { RequestError, get, post, put, remove } from "../common/api.js";
import { announce, fill, h, pause, tell } from "../common/dom.js";
import { joined, number } from "../common/format.js";
import { badge, button, explained, iconButton, toast } from "../common/widgets.js";
import { status } from "../shell/status.js";

const SENT_AT_ONCE = 2;
/** So many may wait on the server. It keeps a large folder within the server's queue, and within one poll. */
const QUEUED_AT_ONCE = 100;
const POLL_MS = 700;
const ROWS_SHOWN = 8;
const MEGABYTE = 1_000_000;
/** Each state's label and tone, the most pressing first. */
const STATES = {
  failed: ["Failed", "bad"],
  searchable: ["Searchable", "good"],
  reading: ["Reading", ""],
  running: ["Working", ""],
  sending: ["Sending", ""],
  queued: ["Queued", ""],
  waiting: ["Waiting", ""],
  ready: ["Ready", "good"],
  cancelled: ["Cancelled", ""],
};
const ORDER = Object.keys(STATES);
const isOver = ({ state }) => ["ready", "failed", "cancelled"].includes(state);
const isOnServer = (item) => item.job && !isOver(item);

function remark(result) {
  if (!result) return "";
  if (result.documents?.length !== 1)
    return joined(...Object.entries(result.counts).map(([name, total]) => total && `${number(total)} ${name}`));
  const [{ status: outcome, message, warnings }] = result.documents;
  const known = { unchanged: "Already in the library.", duplicate: "The same as another document." }[outcome];
  return [known, message, ...warnings].filter(Boolean).join(" ");
}

/** `chosenGroup` gives the group that new files are restricted to, if any. */
export function imports(chosenGroup) {
  const element = h("div.imports.card", { hidden: true });
  let items = [];
  let isPolling = false;
  let shown = ROWS_SHOWN;
  const having = (state) => items.filter((item) => item.state === state);

  function row(item) {
    const { name, state, message, job } = item;
    const advance = isOnServer(item) && job.total > 1 && `${number(job.done)} of ${number(job.total)}`;
    const detail = joined(message, state === "searchable" && "By keyword already; by meaning soon", advance);
    const retry = () => {
      Object.assign(item, { state: "waiting", message: "", job: null });
      advanceQueue();
    };
    return h(
      "li",
      h("div", h("span", name), detail && h("p.muted.small", detail)),
      state === "failed" &&
        item.mayRetry &&
        button("small", "Try again", retry, { "aria-label": `Try again: ${name}` }),
      badge(...STATES[state]),
    );
  }

  async function cancel() {
    for (const item of having("waiting")) item.state = "cancelled";
    await Promise.all(items.filter(isOnServer).map(({ job }) => remove(`api/jobs/${job.job_id}`)));
    render();
  }

  function clear() {
    [items, shown] = [[], ROWS_SHOWN];
    document.getElementById("main").focus();
    render();
  }

  function more() {
    shown *= 4;
    render();
  }

  function summary() {
    const [done, failed] = [items.filter(isOver).length, having("failed").length];
    const lead =
      done < items.length
        ? `Adding: ${number(done)} of ${number(items.length)} done`
        : `${number(having("ready").length)} ready`;
    return joined(lead, failed && `${number(failed)} failed`);
  }

  function render() {
    const done = items.filter(isOver).length;
    const sorted = items.toSorted((a, b) => ORDER.indexOf(a.state) - ORDER.indexOf(b.state));
    element.hidden = !items.length;
    fill(
      element,
      h(
        "div.row",
        h("h2", summary()),
        done < items.length
          ? button("quiet small spacer", "Cancel", cancel)
          : iconButton("close", "Clear this list", clear, { class: "quiet square small spacer" }),
      ),
      done < items.length && h("progress", { max: items.length, value: done, "aria-label": "Files done" }),
      h("ul.lines", sorted.slice(0, shown).map(row)),
      items.length > shown && button("quiet small", `Show more (${number(items.length - shown)})`, more),
    );
  }

  async function update(item, job) {
    const outcome = job.result?.documents?.[0];
    Object.assign(item, { job, state: job.state, message: job.message || remark(job.result), mayRetry: false });
    if (item.supersedes && job.state === "ready" && outcome?.document_id && outcome.document_id !== item.supersedes) {
      await put(`api/documents/${item.supersedes}/successor`, { document_id: outcome.document_id }).catch((error) =>
        toast(explained(error), "bad"),
      );
    }
  }

  async function pollOnce() {
    const followed = items.filter(isOnServer);
    const states = () => `${followed.map(({ state, job }) => [state, state === "reading" && job.done])}`;
    const before = states();
    const { jobs } = await get("api/jobs", { active: true, limit: 1000 });
    for (const item of followed) {
      const id = item.job.job_id;
      const forgotten = (error) => (error.status === 404 ? { ...item.job, state: "cancelled" } : Promise.reject(error));
      await update(item, jobs.find((job) => job.job_id === id) ?? (await get(`api/jobs/${id}`).catch(forgotten)));
    }
    if (states() !== before) tell("library");
    if (items.length && items.every(isOver)) announce(summary());
    advanceQueue();
  }

  async function poll() {
    if (isPolling) return;
    isPolling = true;
    while (items.some(isOnServer)) {
      await pause(POLL_MS);
      // A restarted server takes its jobs up again, and the banner says that it is down meanwhile.
      await pollOnce().catch(explained);
    }
    isPolling = false;
  }

  async function send(item) {
    const limit = status.health?.max_upload_mb;
    item.state = "sending";
    try {
      if (!item.file) throw new RequestError("The browser could not open it. Check that you may read it.", 422);
      if (item.file.size > limit * MEGABYTE)
        throw new RequestError(
          `It is larger than the limit of ${number(limit)} MB. Split it, or ask the library's owner to raise the limit.`,
          413,
        );
      const body = new FormData();
      body.append("file", item.file);
      body.append("path", item.name);
      if (item.group) body.append("groups", item.group);
      await update(item, await post("api/ingest", body));
      if (isOver(item)) tell("library");
    } catch (error) {
      Object.assign(item, {
        state: "failed",
        message: explained(error),
        mayRetry: ![413, 415, 422].includes(error.status),
      });
      announce(`${item.name} failed. ${item.message}`);
    }
    advanceQueue();
  }

  function advanceQueue() {
    const room = Math.min(SENT_AT_ONCE - having("sending").length, QUEUED_AT_ONCE - items.filter(isOnServer).length);
    for (const item of having("waiting").slice(0, Math.max(0, room))) send(item);
    render();
    poll();
  }

  /** `supersedes` is the id of a document that this file makes out of date. One that `overwrites` keeps its readers. */
  function add(files) {
    const names = new Set(files.map(({ path }) => path));
    const added = files.map(({ file, path, supersedes, overwrites }) => {
      return { file, name: path, supersedes, group: !overwrites && chosenGroup(), state: "waiting" };
    });
    items = [...items.filter((item) => !isOver(item) || !names.has(item.name)), ...added];
    advanceQueue();
  }

  function follow(job) {
    if (!items.some((item) => item.job?.job_id === job.job_id)) items.push({ name: job.name, state: job.state, job });
    advanceQueue();
  }

  /** Takes up the imports that began before the page was loaded. */
  async function resume() {
    const { jobs } = await get("api/jobs", { active: true, limit: QUEUED_AT_ONCE }).catch(() => ({ jobs: [] }));
    if (!having("sending").length) jobs.filter((job) => job.kind !== "evaluation").forEach(follow);
  }

  addEventListener(
    "beforeunload",
    (event) => items.some((item) => !item.job && !isOver(item)) && event.preventDefault(),
  );
  return { element, add, follow, resume, chosenGroup };
}
