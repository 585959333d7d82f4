// Choosing one document, or a folder, from a library of any size.

import { get } from "./api.js";
import { modal } from "./dialogs.js";
import { debounced, h, icon } from "./dom.js";
import { count, shortSource } from "./format.js";
import { region } from "./widgets.js";

const DOCUMENTS_SHOWN = 30;
const DOCUMENTS_READ = 200;
const FOLDERS_SHOWN = 8;

const folderOf = (source) => source.replace(/[\\/][^\\/]*$/, "");

async function foldersFor(search, documents) {
  const { roots } = await get("api/library");
  const parents = documents
    .map((each) => each.source)
    .filter((source) => /[^/][\\/][^/]/.test(source))
    .map(folderOf);
  return [...new Set([...roots.map((root) => root.location), ...parents])]
    .filter((folder) => folder && folder.toLowerCase().includes(search.toLowerCase()))
    .slice(0, FOLDERS_SHOWN);
}

/** Resolves to `{title, source, id}`, in which a folder has no id; to undefined if nothing is chosen. */
export function pick(title, { withFolders = false, except = null } = {}) {
  return modal(title, (close) => {
    const choice = (kind, value, detail) =>
      h(
        "li",
        h(
          "button.choice",
          { type: "button", onclick: () => close(value) },
          icon(kind),
          h("span", value.title, h("small.muted", detail)),
        ),
      );
    const results = region("div.choices", async () => {
      const search = input.value.trim();
      const { total, documents } = await get("api/documents", { search, limit: DOCUMENTS_READ });
      const folders = withFolders ? await foldersFor(search, documents) : [];
      const shown = documents.filter((each) => each.id !== except).slice(0, DOCUMENTS_SHOWN);
      if (!shown.length && !folders.length) return h("p.muted", "Nothing matches.");
      return [
        h(
          "ul",
          folders.map((source) =>
            choice("folder", { title: source.split(/[\\/]/).findLast(Boolean), source }, shortSource(source)),
          ),
          shown.map((each) => choice("document", each, shortSource(each.source))),
        ),
        total > DOCUMENTS_SHOWN && h("p.muted", `${count(total, "document")} match. Type to narrow them.`),
      ];
    });
    const input = h("input", {
      type: "search",
      placeholder: "Search by title or path",
      "aria-label": "Search by title or path",
      oninput: debounced(results.refresh),
    });
    results.refresh();
    return h("div.stack", input, results.element);
  });
}
