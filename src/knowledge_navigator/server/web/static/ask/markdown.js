// The Markdown that answers use, as elements. HTML stays text, an image is never loaded, and only web addresses are links.

import { h, outsideLink } from "../common/dom.js";
import { scroller, table } from "../common/widgets.js";

const FENCE = /^(`{3,})[^`]*$/;
const ITEM = /^(?:[-*+]|(\d{1,9})[.)]) +/;
const HEADING = /^#{1,6} +(.*)/;
const TABLE_RULE = /^\|? *:?-+:? *(\| *:?-+:? *)*\|? *$/;
const ESCAPED = /\\([!-/:-@[-`{-~])/g;
const INLINE = new RegExp(
  [
    /\\(?<escaped>[!-/:-@[-`{-~])/,
    /(?<ticks>`+)(?<code>.+?)\k<ticks>/,
    / ?\[(?<marker>\d+)\]/,
    /!?\[(?<label>[^\]]*)\]\((?<address>[^\s)]*)\)/,
    /\*\*(?<strong>\S.*?)(?<!\\)\*\*/,
    /\*(?<emphasis>\S.*?)(?<!\\)\*/,
  ]
    .map((pattern) => pattern.source)
    .join("|"),
  "g",
);

export const unescaped = (text) => text.replace(ESCAPED, "$1");

/**
 * `cite(n)` gives the element for the marker [n], or nothing if there is no such citation.
 * `rowOf(text, n)` gives `{columns, cells}` where a claim is a table's row, which is then shown as one.
 */
export function renderMarkdown(text, { cite = () => null, rowOf = () => null } = {}) {
  function span({ escaped, code, marker, label, address, strong, emphasis }, whole) {
    if (marker) return cite(Number(marker)) ?? whole;
    if (code) return h("code", code);
    if (address !== undefined) return whole.startsWith("!") ? label : outsideLink("a", address, inline(label));
    return escaped ?? h(strong ? "strong" : "em", inline(strong ?? emphasis));
  }

  function inline(line) {
    const parts = [];
    let at = 0;
    for (const match of line.matchAll(INLINE)) {
      parts.push(line.slice(at, match.index), span(match.groups, match[0]));
      at = match.index + match[0].length;
    }
    return [...parts, line.slice(at)];
  }

  function asRow(line) {
    const [, claim, markers, first] = line.match(/^(.*) (\[(\d+)\](?:\[\d+\])*)$/) ?? [];
    const row = claim && rowOf(unescaped(claim), Number(first));
    return row && { ...row, markers: inline(markers) };
  }

  // Each reader takes its block off the front of `lines`, or returns nothing.
  function code(lines) {
    const fence = lines[0].match(FENCE)?.[1];
    if (!fence) return null;
    lines.shift();
    const body = takeWhile(lines, (line) => !line.startsWith(fence)).join("\n");
    lines.shift();
    const markers = /^(\[\d+\])+$/.test(lines[0]) && inline(lines.shift());
    return h("div.code", h("pre", { tabindex: 0 }, h("code", body)), markers);
  }

  function quotedRows(lines) {
    const rowAt = (line) => asRow(line.replace(/^- /, ""));
    const first = rowAt(lines[0]);
    if (!first) return null;
    const taken = takeWhile(lines, (line) => !line || `${rowAt(line)?.columns}` === `${first.columns}`);
    return rowsTable(taken.filter(Boolean).map(rowAt));
  }

  function pipeTable(lines) {
    if (!lines[0].includes("|") || !TABLE_RULE.test(lines[1] ?? "")) return null;
    const cells = (line) =>
      line
        .replace(/^\||(?<!\\)\|$/g, "")
        .split(/(?<!\\)\|/)
        .map((cell) => cell.trim());
    const [head, , ...rows] = takeWhile(lines, (line) => line.includes("|") || TABLE_RULE.test(line)).map(cells);
    return table(
      head.map(unescaped),
      rows.map((row) => row.map(inline)),
    );
  }

  function list(lines) {
    const opening = lines[0].match(ITEM);
    if (!opening) return null;
    const items = [];
    for (let item = opening; item && !item[1] === !opening[1]; item = lines[0]?.match(ITEM)) {
      const own = [lines.shift().slice(item[0].length)];
      const indented = takeWhile(lines, (line) => !line || line.startsWith(" "));
      const margin = new RegExp(`^ {1,${item[0].length}}`);
      items.push(h("li", { value: item[1] }, blocks([...own, ...indented.map((line) => line.replace(margin, ""))])));
    }
    return h(opening[1] ? "ol" : "ul", items);
  }

  const heading = (lines) => HEADING.test(lines[0]) && h("h3", inline(lines.shift().match(HEADING)[1]));

  function paragraph(lines) {
    const goesOn = (line) => line.trim() && !ITEM.test(line.trimStart()) && !FENCE.test(line.trimStart());
    return h("p", inline([lines.shift(), ...takeWhile(lines, goesOn)].join(" ")));
  }

  function blocks(lines) {
    const found = [];
    while (lines.length) {
      const margin = lines[0].search(/\S/);
      if (margin < 0) lines.shift();
      else if (margin)
        found.push(blocks(takeWhile(lines, (line) => !line.slice(0, margin).trim()).map((line) => line.slice(margin))));
      else
        found.push(
          code(lines) || quotedRows(lines) || pipeTable(lines) || list(lines) || heading(lines) || paragraph(lines),
        );
    }
    return found;
  }

  return h("div.prose", { dir: "auto" }, blocks(text.split("\n")));
}

function takeWhile(lines, belongs) {
  const end = lines.findIndex((line) => !belongs(line));
  return lines.splice(0, end < 0 ? lines.length : end);
}

/** One row reads best down the page, and several side by side. */
function rowsTable(rows) {
  const [{ columns, cells, markers }] = rows;
  if (rows.length > 1)
    return table(
      [...columns, "Source"],
      rows.map((row) => [...columns.map((_, at) => row.cells[at]), row.markers]),
    );
  const filled = cells.map((cell, at) => [columns[at], cell]).filter(([, cell]) => cell);
  const line = ([name, cell], at) =>
    h(
      "tr",
      h(name ? "th" : "td", { scope: name ? "row" : null }, name),
      h("td", cell, at === filled.length - 1 && markers),
    );
  return scroller(h("table.record", h("tbody", filled.map(line))));
}
