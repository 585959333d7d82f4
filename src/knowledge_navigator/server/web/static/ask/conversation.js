// One conversation's turns, and the question that is under way in it.

import { stream } from "../common/api.js";
import { announce, fill, h, tell } from "../common/dom.js";
import { button, callout, failure } from "../common/widgets.js";
import { renderAnswer, spoken } from "./answer.js";
import { progress } from "./progress.js";

const LONG_QUESTION = 160;

/** Not crypto.randomUUID, which browsers offer only over HTTPS and on localhost. */
const newId = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");

function turn(question, content) {
  const reply = h("div.reply", content);
  return {
    reply,
    element: h(
      "article.turn",
      h("h2.question", { dir: "auto", class: question.length > LONG_QUESTION && "long" }, question),
      reply,
    ),
  };
}

/** `onChange` is called when a question begins or ends. */
export function conversation({ id = newId(), composer, onChange }) {
  const element = h("div.turns");
  let running = null;
  let unanswered = null;
  /** The turn of a shared answer, which the server does not know under this conversation's id. */
  let history;

  async function ask(query) {
    if (running) return;
    running = new AbortController();
    const { signal } = running;
    const steps = progress();
    const current = turn(query, steps.element);
    unanswered?.remove();
    composer.withdraw(query);
    element.append(current.element);
    onChange();
    current.element.scrollIntoView({ block: "start" });
    try {
      const { answer } = await stream(
        "chat/stream",
        { ...composer.request(query), session_id: id, history },
        signal,
        steps.follow,
      );
      history = undefined;
      fill(current.reply, renderAnswer(answer, ask));
      announce(spoken(answer));
      tell("conversations");
    } catch (error) {
      const again = () => ask(query);
      unanswered = current.element;
      composer.restore(query);
      fill(
        current.reply,
        signal.aborted
          ? h("div.verdict", h("span.muted", "Stopped."), button("small", "Ask again", again))
          : failure(error, again),
      );
      announce(signal.aborted ? "Stopped." : "");
    } finally {
      running = null;
      onChange();
    }
  }

  function add({ question, answer }) {
    const gone = callout(
      "",
      h(
        "p",
        "This answer is no longer shown: a document that it quoted was changed or removed, or you may not read it.",
      ),
      button("small", "Ask again", () => ask(question)),
    );
    element.append(turn(question, answer ? renderAnswer(answer, ask) : gone).element);
  }

  function continueFrom(trace) {
    add(trace);
    history = [{ role: "user", content: trace.resolved_question ?? trace.question }];
    if (trace.answer) history.push({ role: "assistant", content: trace.answer.answer });
  }

  return { id, element, ask, add, continueFrom, stop: () => running?.abort(), isBusy: () => Boolean(running) };
}
