// Files from the user's disk, each with its path inside what was chosen or dropped.

import { h } from "../common/dom.js";

/** Within a folder: .git, .DS_Store, and the lock files that Office leaves. */
const isHidden = (path) =>
  path.includes("/") &&
  path
    .split("/")
    .slice(1)
    .some((name) => name.startsWith(".") || name.startsWith("~$"));

/** `kind` is "multiple", "webkitdirectory", or nothing for one file. Resolves to nothing chosen as an empty list. */
export function chooseFiles(kind) {
  const input = h("input", { type: "file", ...(kind && { [kind]: true }) });
  return new Promise((resolve) => {
    const chosen = () => [...input.files].map((file) => ({ file, path: file.webkitRelativePath || file.name }));
    input.addEventListener("change", () => resolve(chosen().filter(({ path }) => !isHidden(path))));
    input.addEventListener("cancel", () => resolve([]));
    input.click();
  });
}

async function* walk(entry) {
  const path = entry.fullPath.slice(1);
  if (isHidden(path)) return;
  if (entry.isFile) {
    yield { file: await new Promise((resolve) => entry.file(resolve, () => resolve(null))), path };
    return;
  }
  const reader = entry.createReader();
  // A folder is listed a hundred entries at a time.
  for (
    let batch;
    (batch = await new Promise((resolve) => reader.readEntries(resolve, () => resolve(null))))?.length !== 0;
  ) {
    if (!batch) return yield { file: null, path };
    for (const child of batch) yield* walk(child);
  }
}

/** What could not be opened has a `file` of null. */
export async function droppedFiles({ items }) {
  // The items can only be read before the first await.
  const dropped = [...items]
    .filter((item) => item.kind === "file")
    .map((item) => item.webkitGetAsEntry() ?? item.getAsFile());
  const files = [];
  for (const each of dropped)
    files.push(...(each instanceof File ? [{ file: each, path: each.name }] : await Array.fromAsync(walk(each))));
  return files;
}
