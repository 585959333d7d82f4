// The pieces that views are put together from.

import { RequestError } from "./api.js";
import { fill, h, icon } from "./dom.js";
import { count, number } from "./format.js";

const TOAST_MS = 4000;

export function toast(text, tone = "") {
  const element = h("p.toast", { class: tone }, text);
  document.getElementById("toasts").replaceChildren(element);
  setTimeout(() => element.remove(), tone ? 3 * TOAST_MS : TOAST_MS);
}

/** A request's failure as a sentence. Any other error is a fault of the page, and goes on to the console. */
export function explained(error) {
  if (!(error instanceof RequestError)) throw error;
  const wait = error.retryAfter && !/\d+ s/.test(error.message);
  return wait ? `${error.message} Try again in ${count(error.retryAfter, "second")}.` : error.message;
}

/** While its action runs the button ignores clicks, without being disabled, which would drop the keyboard's focus. */
export function button(look, content, action, attributes = {}) {
  async function onclick() {
    if (element.ariaDisabled) return;
    element.ariaDisabled = "true";
    try {
      await action(element);
    } catch (error) {
      toast(explained(error), "bad");
    } finally {
      element.ariaDisabled = null;
    }
  }
  const element = h("button.button", { type: "button", class: look, onclick, ...attributes }, content);
  return element;
}

export const iconButton = (name, label, action, attributes = {}) =>
  button("quiet square small", icon(name), action, { "aria-label": label, title: label, ...attributes });

export const badge = (text, tone = "") => h("span.badge", { class: tone }, text);

export const callout = (tone, ...content) =>
  h("div.callout", { class: tone }, icon(tone ? "warning" : "info"), h("div", ...content));

export function failure(error, retry) {
  const element = callout("bad", h("p", explained(error)), retry && button("small", "Try again", retry));
  element.role = "alert";
  return element;
}

export const heading = (title, lead, ...actions) =>
  h("header.heading", h("div", h("h1", title), lead && h("p.muted", lead)), h("div.row", actions));

export const empty = (name, title, text, ...actions) =>
  h("div.empty", icon(name), h("h2", title), h("p.muted", text), h("div.row", actions));

export const field = (label, control, hint) =>
  h("label.field", h("span", label), control, hint && h("small.muted", hint));

/** `options` are [value, label] pairs. */
export function select(options, attributes = {}, chosen = null) {
  const choices = options.map(([value, label]) => h("option", { value, selected: value === chosen }, label));
  return h("select", attributes, choices);
}

/** Wide content scrolls by itself, and the keyboard can reach it to do so. */
export const scroller = (content) => h("div.scroller", { tabindex: 0 }, content);

/** A column whose name begins with "#" holds numbers. */
export function table(columns, rows) {
  const look = (index) => ({ class: columns[index]?.startsWith("#") && "number" });
  const head = columns.map((name, index) => h("th", { scope: "col", ...look(index) }, name.replace(/^#/, "")));
  const body = rows.map((cells) =>
    h(
      "tr",
      cells.map((cell, index) => h("td", look(index), cell)),
    ),
  );
  return scroller(h("table", h("thead", h("tr", head)), h("tbody", body)));
}

/** A form whose failure shows inside it, beside what was typed. */
export function form(look, action, ...content) {
  const problem = h("div");
  let isBusy = false;
  async function onsubmit(event) {
    event.preventDefault();
    if (isBusy) return;
    isBusy = true;
    fill(problem);
    try {
      await action();
    } catch (error) {
      fill(problem, failure(error));
    } finally {
      isBusy = false;
    }
  }
  return h("form.stack", { class: look, onsubmit }, content.slice(0, -1), problem, content.at(-1));
}

/** An element that shows what `load` returns, or why it failed. Of overlapping loads only the last shows. */
export function region(selector, load) {
  const element = h(selector);
  let latest = 0;
  async function refresh() {
    const turn = ++latest;
    element.ariaBusy = "true";
    const content = await load().catch((error) => failure(error, refresh));
    if (turn !== latest) return;
    element.ariaBusy = null;
    fill(element, content);
  }
  return { element, refresh };
}

/** A region that shows one page of a long list. `load({offset, limit})` gives its `total` and `content`. */
export function paged(limit, load) {
  let offset = 0;
  const list = region("div", async () => {
    let page = await load({ offset, limit });
    if (offset && offset >= page.total) {
      offset = Math.max(0, Math.ceil(page.total / limit) - 1) * limit;
      page = await load({ offset, limit });
    }
    return [page.content, page.total > limit && pager(page.total)];
  });
  const moveTo = (start) => {
    offset = start;
    return list.refresh();
  };
  const turn = async (start) => {
    await moveTo(start);
    list.element.scrollIntoView({ block: "nearest" });
  };
  const pager = (total) =>
    h(
      "div.pager",
      h("span.muted", `${number(offset + 1)}–${number(Math.min(offset + limit, total))} of ${number(total)}`),
      iconButton("left", "Previous page", () => turn(offset - limit), { disabled: !offset }),
      iconButton("right", "Next page", () => turn(offset + limit), { disabled: offset + limit >= total }),
    );
  return { ...list, restart: () => moveTo(0) };
}

/** The parts of a view, each at an address of its own. `parts` maps a name to its `title`, `element` and `refresh`. */
export function tabs(view, parts) {
  const links = h("nav.tabs", { "aria-label": `Parts of ${view}` });
  const names = Object.keys(parts);
  let current = names[0];
  function show(wanted) {
    current = names.includes(wanted) ? wanted : names[0];
    for (const name of names) parts[name].element.hidden = name !== current;
    const link = (name) =>
      h("a", { href: `#/${view}/${name}`, "aria-current": name === current && "page" }, parts[name].title);
    fill(links, names.map(link));
    parts[current].refresh();
  }
  const element = h(
    "div",
    links,
    names.map((name) => parts[name].element),
  );
  return { element, show, refresh: () => parts[current].refresh() };
}

/** Content that is only built when it is first unfolded. */
export function folded(selector, summary, build) {
  const element = h(selector, h("summary", summary));
  element.addEventListener("toggle", () => element.append(build()), { once: true });
  return element;
}
