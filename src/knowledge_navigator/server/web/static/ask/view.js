// Ask: a new conversation, an earlier one, or a shared answer.

import { get } from "../common/api.js";
import { fill, h, listen } from "../common/dom.js";
import { count, moment } from "../common/format.js";
import { callout, failure } from "../common/widgets.js";
import { may } from "../shell/access.js";
import { status } from "../shell/status.js";
import { composer as makeComposer } from "./composer.js";
import { conversation } from "./conversation.js";

function invitation() {
  const documents = status.stats?.documents;
  if (documents === 0) {
    return [
      h("h1", "Your library is empty"),
      h(
        "p.muted",
        may("edit") ? "Add a few documents, and ask them anything." : "Its editors have not added any documents yet.",
      ),
      may("edit") && h("a.button.primary", { href: "#/library" }, "Add documents"),
    ];
  }
  return [
    h("h1", "What would you like to know?"),
    h(
      "p.muted",
      `Answers come from ${documents ? count(documents, "document") : "your documents"}, and every sentence is cited. If they do not say, you will be told so.`,
    ),
  ];
}

export function askView() {
  const welcome = h("div.welcome", invitation());
  const thread = h("div.thread");
  const composer = makeComposer({ onAsk: (query) => current.ask(query), onStop: () => current.stop() });
  const element = h("section.view.ask", welcome, thread, composer.element);
  /** Conversations that were left while a question was under way. It goes on, and is there on return. */
  const underWay = new Map();
  let current;
  /** The address of what is shown, to which a return from another view leads. */
  let place = "#/";

  function enter(id, ...above) {
    if (current?.isBusy()) underWay.set(current.id, current);
    const entered = underWay.get(id) ?? conversation({ id, composer, onChange: () => changed(entered) });
    current = entered;
    fill(thread, h("h1.visually-hidden", "Conversation"), above, entered.element);
    arrange(Boolean(id) || above.length > 0);
    return entered;
  }

  function leave() {
    enter();
    place = "#/";
    if (!element.hidden) location.hash = "#/";
  }

  function arrange(isStarted) {
    welcome.hidden = isStarted;
    thread.hidden = !isStarted;
    element.classList.toggle("started", isStarted);
    composer.setBusy(current.isBusy());
    composer.invite(isStarted ? "Ask a follow-up" : "Ask a question");
  }

  function changed(changedOne) {
    if (!changedOne.isBusy()) underWay.delete(changedOne.id);
    if (changedOne !== current) return;
    if (!current.isBusy()) return composer.setBusy(false);
    place = `#/ask/conversation/${encodeURIComponent(current.id)}`;
    history.replaceState(null, "", place);
    return arrange(true);
  }

  async function load(entered, read) {
    try {
      await read();
      if (entered === current) entered.element.lastChild?.scrollIntoView({ block: "start" });
    } catch (error) {
      const retry = () => {
        current = null;
        return show(...location.hash.split("/").slice(2));
      };
      const gone = callout("", h("p", "This is no longer kept, or it is not yours to read. You can ask afresh below."));
      entered.element.append(h("div.turn", error.status === 404 ? gone : failure(error, retry)));
    }
  }

  async function show(part, encoded = "") {
    if (part) place = location.hash;
    else history.replaceState(null, "", place || "#/");
    const id = new URLSearchParams(`id=${encoded}`).get("id");
    if (part === "conversation" && id && id !== current?.id) {
      const isUnderWay = underWay.has(id);
      const entered = enter(id);
      if (!isUnderWay)
        await load(entered, async () => (await get(`api/conversations/${encoded}`)).turns.forEach(entered.add));
    } else if (part === "answer" && id) {
      const note = h("p.muted.small.shared");
      const entered = enter(undefined, note);
      await load(entered, async () => {
        const trace = await get(`api/trace/${encoded}`);
        note.textContent = `A shared answer, from ${moment(trace.asked_at)}`;
        entered.continueFrom(trace);
      });
    } else if (part === "document" && id) {
      enter();
      const document = await get(`api/documents/${encoded}`).catch(() => null);
      composer.limitTo(document);
    } else if (part === "new" || !current) {
      enter();
    } else {
      arrange(!thread.hidden);
    }
  }

  listen("conversation deleted", (id) => id === current.id && leave());
  let documents = status.stats?.documents;
  listen("status", () => {
    if (documents !== (documents = status.stats?.documents)) fill(welcome, invitation());
  });
  return { element, show };
}
