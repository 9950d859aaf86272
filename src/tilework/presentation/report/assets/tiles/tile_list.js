// The table of tiles.

import { listIndices } from "common/arrays.js";
import { createElement, createMutedText, createSwatch } from "common/dom.js";
import { RecordTable } from "common/table.js";
import { formatCount, formatNumber, formatPercent, withNouns } from "common/text.js";

const MAX_LISTED_ITEMS = 30;

export class TileList {
  constructor(model, setSelection) {
    const columns = [...buildLabelColumns(model), ...buildMetricColumns(model)];
    this.table = new RecordTable("tiles", columns, (tile) =>
      setSelection(tile === null ? {} : { tile }),
    );
    this.table.sortBy(columns[0]);
    const tiles = listIndices(model.tileCount);
    const patterns = tiles.filter(
      (tile) => !model.isLeftover(tile) || model.highlightColors.has(tile),
    );
    const onchange = ({ target }) => this.table.setRecords(target.checked ? tiles : patterns);
    const leftovers = formatCount(tiles.length - patterns.length, "leftover");
    const label = createElement(
      "label",
      { className: "note", hidden: tiles.length === patterns.length },
      createElement("input", { type: "checkbox", onchange }),
      withNouns` Also list ${leftovers}, with one row or one item`,
    );
    this.table.setRecords(patterns);
    this.nodes = [this.table.element, label];
  }

  showSelection({ tile = null }) {
    this.table.showSelection(tile);
  }
}

function buildLabelColumns(model) {
  const renderName = (tile) => {
    const items = model.getRankedItems(tile).slice(0, MAX_LISTED_ITEMS);
    const itemText = items.map((item) => model.getItemLabel(item, true)).join(", ");
    return [
      createElement("strong", {}, model.getTileName(tile, true)),
      " ",
      createMutedText(itemText),
    ];
  };
  return [
    {
      name: "Tile",
      isAscending: true,
      getValue: (tile) => tile,
      render: (tile) => [createSwatch(model.getTileColor(tile)), String(tile)],
    },
    { name: "Name", isText: true, getValue: (tile) => model.getTileName(tile), render: renderName },
  ];
}

function buildMetricColumns(model) {
  const { addedCounts, nonzeroCounts, surprises, discovery } = model.metadata;
  const buildColumn = (name, title, getValue, format = formatNumber) => ({
    name,
    title,
    getValue,
    render: (tile) => format(getValue(tile)),
  });
  const rows = buildColumn(withNouns`Rows`, withNouns`Its rows`, (tile) =>
    model.tileRows.getLength(tile),
  );
  const density = buildColumn(
    "Density",
    `The share of its ${model.unknownCount ? "known " : ""}cells that are ones`,
    (tile) =>
      model.countKnownCells(tile) ? nonzeroCounts[tile] / model.countKnownCells(tile) : -1,
    (value) => (value < 0 ? "–" : formatPercent(value)),
  );
  if (discovery) {
    const { evidence, stability } = discovery;
    const formatBits = (value) => formatNumber(value, value < 10 ? 1 : 0);
    const stabilityTitle = "The share of refits on subsamples that find it again";
    return [
      rows,
      density,
      buildColumn(
        "Evidence",
        "The bits that it saves in describing the data",
        (tile) => evidence[tile],
        formatBits,
      ),
      ...(stability
        ? [buildColumn("Stability", stabilityTitle, (tile) => stability[tile], formatPercent)]
        : []),
    ];
  }
  return [
    rows,
    model.hasFalsePositives()
      ? density
      : buildColumn(withNouns`Items`, withNouns`Its items`, (tile) =>
          model.tileItems.getLength(tile),
        ),
    buildColumn(
      "Adds",
      "The share of all ones that it adds to the tiles before it",
      (tile) => addedCounts[tile],
      (count) => formatPercent(count, model.nonzeroCount),
    ),
    buildColumn(
      "Surprise",
      "How far above chance it is, in standard deviations",
      (tile) => surprises[tile],
      (value) => formatNumber(value, 1),
    ),
  ];
}
