// The entry point. The table, the scatter plot and the graph share the filters and one selection.

import { createElement, getElement } from "common/dom.js";
import { downloadCsv } from "common/download.js";
import { addShortcuts, trackSelection } from "common/navigation.js";
import { RecordTable } from "common/table.js";
import { formatCount, formatNumber, withNouns } from "common/text.js";
import { Filters } from "patterns/filters.js";
import { Graph } from "patterns/graph.js";
import { Model } from "patterns/model.js";
import { ColorScale } from "patterns/scales.js";
import { ScatterPlot } from "patterns/scatter.js";

const model = new Model();
const { measureColors, isSorted } = model.metadata;
const colorScale = new ColorScale(
  model.measures.lift ?? model.measures.length,
  model.areRules,
  measureColors,
);
const select = (pattern) => setSelection(pattern === null ? {} : { [model.noun]: pattern });
const filters = new Filters(model, applyFilters);
const scatter = new ScatterPlot(model, colorScale, select, (ranges) => filters.setRanges(ranges));
const graph = new Graph(model, colorScale, select, (item) => filters.addItem(item));
const columns = buildColumns();
const table = new RecordTable("patterns", columns, select, () =>
  graph.showPatterns(table.sortedRecords),
);

function buildColumns() {
  const sideColumns = (model.areRules ? ["If", "Then"] : [withNouns`Items`]).map((name, side) => {
    const getValue = (pattern) => model.formatSide(pattern, side);
    return { name, getValue, render: getValue, isText: true };
  });
  const measureColumns = Object.values(model.measures).map((measure) => ({
    ...measure,
    getValue: (pattern) => measure.values[pattern],
    render: (pattern) => measure.format(measure.values[pattern]),
  }));
  return [...sideColumns, ...measureColumns];
}

function applyFilters() {
  const matches = filters.findMatches();
  const total = formatCount(model.count, model.noun);
  getElement("match-count").value =
    matches.length < model.count ? `${formatNumber(matches.length)} of ${total}` : total;
  table.setRecords(matches);
  scatter.showMatches(matches);
}

function showSelection({ [model.noun]: pattern = null }) {
  const hint = model.count
    ? `Choose one ${model.noun} to read it in words.`
    : `No ${model.noun} met the thresholds.`;
  getElement("explanation").textContent = pattern === null ? hint : model.describePattern(pattern);
  for (const view of [table, scatter, graph]) view.showSelection(pattern);
}

const { measure, min, max } = colorScale;
const gradient = createElement("i", {
  style: `background: linear-gradient(90deg, ${measureColors})`,
});
getElement("color-key").append(
  `${measure.name} ${measure.format(min)} `,
  gradient,
  measure.format(max),
);
getElement("table-panel").append(table.element);
getElement("download").onclick = () =>
  downloadCsv(
    [`${model.noun}s`, getElement("search").value],
    model.listRecords(table.sortedRecords),
  );
if (!isSorted) table.sortBy(columns.find(({ key }) => key === "surprise"));
applyFilters();
const setSelection = trackSelection({ [model.noun]: model.count }, showSelection);
addShortcuts({ Escape: () => select(null) });
document.body.ariaBusy = "false";
