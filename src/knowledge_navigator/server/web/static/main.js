// Starts the page, and shows the view that the address names: #/VIEW/PART/ID.

import { askView } from "./ask/view.js";
import { h } from "./common/dom.js";
import { empty, heading } from "./common/widgets.js";
import { gapsView } from "./gaps/view.js";
import { libraryView } from "./library/view.js";
import { qualityView } from "./quality/view.js";
import { admit, may } from "./shell/access.js";
import { startSidebar } from "./shell/sidebar.js";
import { startStatusBar } from "./shell/status.js";
import { solveView } from "./solve/view.js";
import { closeSource } from "./source/panel.js";

const VIEWS = {
  ask: askView,
  library: libraryView,
  gaps: gapsView,
  quality: qualityView,
  solve: solveView,
  admin: adminView,
};
const main = document.getElementById("main");
// A view is made once and then only hidden, so what was typed in it, and what it is doing, outlast a visit elsewhere.
const made = new Map();

function forbiddenView() {
  const explanation = empty("lock", "Your role does not open this view", "Ask an admin for one that does.");
  return { element: h("section.view", h("div.page", heading("Not allowed"), explanation)), show() {} };
}

/** Few people open it, so its modules are loaded only then. */
function adminView() {
  const element = h("section.view.admin");
  const loading = import("./admin/view.js").then((module) => module.fillAdminView(element));
  return { element, show: (part) => loading.then((show) => show(part)) };
}

function route() {
  const [wanted, ...parts] = location.hash.slice(2).split("/");
  const name = Object.hasOwn(VIEWS, wanted) ? wanted : "ask";
  const link = document.querySelector(`[data-view=${name}]`);
  if (!made.has(name)) {
    made.set(name, may(link.parentElement.dataset.needs) ? VIEWS[name]() : forbiddenView());
    main.append(made.get(name).element);
  }
  closeSource();
  for (const [each, view] of made) view.element.hidden = each !== name;
  for (const each of document.querySelectorAll("[data-view]")) each.ariaCurrent = each === link ? "page" : null;
  document.title = `${link.textContent} · Knowledge Navigator`;
  main.focus();
  made.get(name).show(...(wanted === name ? parts : ["new"]));
}

await admit();
await startStatusBar();
document.getElementById("app").hidden = false;
document.getElementById("skip").addEventListener("click", () => main.focus());
startSidebar();
addEventListener("hashchange", route);
route();
