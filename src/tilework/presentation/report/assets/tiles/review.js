// The tabs for a review: outliers, the hierarchy, attributes and changes. review.py fills them.

import { listIndices } from "common/arrays.js";
import { createButton, createElement, createMutedText, createSwatch } from "common/dom.js";
import { downloadCsv } from "common/download.js";
import { RecordTable } from "common/table.js";
import { formatCount, formatNumber, withNouns } from "common/text.js";
import { createTileChip } from "tiles/sections.js";

const MAX_TREE_NODES = 2000;
const CHANGE_HEADERS = {
  tile_name: "Tile",
  row_name: withNouns`Row`,
  item: withNouns`Item`,
  change: "Change",
  kind: "Kind",
  old_name: "Old name",
  gained_tiles: "Gained",
  lost_tiles: "Lost",
  added_items: "Added",
  removed_items: "Removed",
};

/** [name, render] for each tab that has content. */
export function listReviewTabs(model, setSelection) {
  const { outliers, hierarchy, changes } = model.metadata;
  const tabs = [
    ["Outliers", outliers.uncovered?.total, () => renderOutliers(model, "uncovered", setSelection)],
    ["Lacking", outliers.lacking?.total, () => renderOutliers(model, "lacking", setSelection)],
    ["Hierarchy", hierarchy.length, () => renderHierarchy(model, setSelection)],
    ["Attributes", model.strips.length, () => model.strips.map(renderStripKey)],
    ["Changes", changes, () => renderChanges(model, setSelection)],
  ];
  return tabs.filter(([, hasContent]) => hasContent).map(([name, , render]) => [name, render]);
}

function buildTextColumn(name, getValue, render = getValue) {
  return { name, getValue, render, isText: true };
}

/** A caption with a download, and a table of the first `count` of `total` records. */
function renderRecords({ name, caption, count, total }, columns, selectRecord) {
  const table = new RecordTable(name, columns, (record) => {
    table.showSelection(record);
    if (record !== null) selectRecord(record);
  });
  table.setRecords(listIndices(count));
  const download = () =>
    downloadCsv(
      [name],
      [
        columns.map((column) => column.name),
        ...table.sortedRecords.map((record) => columns.map((column) => column.getValue(record))),
      ],
    );
  const note =
    count < total
      ? ` These are the first ${formatNumber(count)}; a workbook or a table has all.`
      : "";
  return [
    createElement("p", { className: "note" }, caption + note, createButton(download, "Download")),
    table.element,
  ];
}

function renderOutliers(model, kind, setSelection) {
  const { total, rows, items, scores, reasons } = model.metadata.outliers[kind];
  const getRow = (record) => model.rowRanks[rows[record]];
  const getItem = (record) => model.itemRanks[items[record]];
  const columns = [
    buildTextColumn(withNouns`Row`, (record) => model.getRowLabel(getRow(record))),
    buildTextColumn(withNouns`Item`, (record) => model.getItemLabel(getItem(record))),
    buildTextColumn("Why", (record) => reasons[record]),
    {
      name: "Score",
      title: "In bits: one more means half as common among the peers",
      getValue: (record) => scores[record],
      render: (record) => formatNumber(scores[record], 1),
    },
  ];
  const subject =
    kind === "uncovered" ? "present and in no tile" : "absent, though most peers have them";
  const caption = `${formatNumber(total)} ${subject}, the least expected first.`;
  const name = kind === "uncovered" ? "outliers" : kind;
  return renderRecords({ name, caption, count: rows.length, total }, columns, (record) =>
    setSelection({ row: getRow(record) }),
  );
}

/** Each tile is listed under every tile whose items it extends, and expanded once. */
function renderHierarchy(model, setSelection) {
  const { hierarchy } = model.metadata;
  const extensions = new Map(hierarchy.map(([, child]) => [child, []]));
  for (const [parent, child] of hierarchy) extensions.get(child).push(parent);
  const parents = new Set(hierarchy.map(([parent]) => parent));
  const expanded = new Set();
  let nodeCount = 0;
  const renderList = (tiles, base) => {
    const shown = tiles.slice(0, Math.max(0, MAX_TREE_NODES - nodeCount));
    nodeCount += shown.length;
    const entries = shown.map((tile) => {
      const baseCount = base === null ? 0 : model.tileItems.getLength(base);
      const note =
        (base === null ? "" : "+") +
        formatCount(model.tileItems.getLength(tile) - baseCount, "item");
      const entry = createElement("li", {}, createTileChip(model, tile, note, setSelection));
      if (extensions.has(tile) && !expanded.has(tile)) {
        expanded.add(tile);
        entry.append(renderList(extensions.get(tile), tile));
      }
      return entry;
    });
    const omittedCount = tiles.length - shown.length;
    if (omittedCount)
      entries.push(createElement("li", {}, createMutedText(`${formatNumber(omittedCount)} more`)));
    return createElement("ul", { className: "tree" }, ...entries);
  };
  const roots = [...extensions.keys()].filter((tile) => !parents.has(tile)).sort((a, b) => a - b);
  const caption = withNouns`An indented tile has all items of the one that it is under.`;
  return [createElement("p", { className: "note" }, caption), renderList(roots, null)];
}

function renderStripKey({ name, texts, colors, codes }) {
  const counts = new Int32Array(texts.length + 1);
  for (const code of codes) counts[code + 1]++;
  const entries = texts.map((text, code) =>
    createElement(
      "li",
      {},
      createSwatch(colors[code]),
      `${text} `,
      createMutedText(formatCount(counts[code + 1], "row")),
    ),
  );
  if (counts[0])
    entries.push(
      createElement("li", {}, createMutedText(`No value: ${formatCount(counts[0], "row")}`)),
    );
  return createElement(
    "div",
    { className: "note" },
    createElement("h2", {}, name),
    createElement("ul", {}, ...entries),
  );
}

/** A record's index is past the data's if its tile was retired, or its row left. */
function renderChanges(model, setSelection) {
  const { changes } = model.metadata;
  return ["tiles", "rows", "exceptions"].flatMap((name, rank) => {
    const { total, columns, indices } = changes[name];
    const caption = changes.totals[rank];
    if (!total) return [createElement("p", { className: "note" }, caption)];
    const textColumns = Object.entries(columns)
      .filter(([, cells]) => cells.some(Boolean))
      .map(([key, cells]) => buildTextColumn(CHANGE_HEADERS[key], (record) => cells[record]));
    const selectRecord = (record) => {
      const index = indices[record];
      if (name === "tiles") setSelection(index < model.tileCount ? { tile: index } : {});
      else setSelection(index < model.rowCount ? { row: model.rowRanks[index] } : {});
    };
    return renderRecords(
      { name: `changed-${name}`, caption, count: indices.length, total },
      textColumns,
      selectRecord,
    );
  });
}
