// The detail panel for the selected tile, row or item.

import {
  createButton,
  createElement,
  createMutedText,
  createSwatch,
  getElement,
} from "common/dom.js";
import { downloadCsv } from "common/download.js";
import { formatCount, formatNumber, formatPercent, withNouns } from "common/text.js";
import { FALSE_NEGATIVE } from "tiles/model.js";
import { createSection, createTileChip } from "tiles/sections.js";
import { describeMembership, describeTile } from "tiles/sentences.js";

const MAX_DOWNLOAD_RECORDS = 5_000_000;

export class DetailPanel {
  #panel = getElement("detail");

  constructor(model, setSelection, zoomToSelection) {
    Object.assign(this, { model, setSelection, zoomToSelection });
  }

  showSelection({ tile = null, row = null, item = null }) {
    const hadFocus = this.#panel.contains(document.activeElement);
    const children = [];
    if (tile !== null) children.push(...this.#renderTile(tile));
    if (row !== null) children.push(...this.#renderRow(row));
    if (item !== null) children.push(...this.#renderItem(item));
    this.#panel.replaceChildren(...children.filter(Boolean));
    this.#panel.hidden = !children.length;
    this.#panel.scrollTop = 0;
    if (hadFocus) (children.length ? this.#panel : getElement("matrix")).focus();
  }

  #renderTile(tile) {
    const { model } = this;
    const [rows, name] = [model.tileRows.getList(tile), model.getTileName(tile)];
    const nameParts = [`tile ${tile}`, name];
    const [parents, children] = [true, false].map((isUpward) =>
      model.findRelatives(tile, isUpward),
    );
    return [
      this.#createHeading(
        [createSwatch(model.getTileColor(tile)), `Tile ${tile}: ${name}`],
        rows.length,
      ),
      ...describeTile(model, tile).map((text) => createElement("p", {}, text)),
      this.#createItemSection(withNouns`Items`, model.getRankedItems(tile)),
      this.#createRowSection(withNouns`Rows in the tile`, rows, nameParts),
      this.#createRowSection(
        withNouns`Rows with all of its items`,
        model.findSupportingRows(tile),
        nameParts,
      ),
      model.hasFalsePositives() && this.#createFalsePositiveSection(tile, nameParts),
      children.length && this.#createTileSection(withNouns`Has all items of`, children),
      parents.length && this.#createTileSection("Is a part of", parents),
      createSection("Overlapping tiles", model.findOverlaps(tile), ([other, cellCount]) =>
        createTileChip(model, other, formatCount(cellCount, "cell"), this.setSelection),
      ),
    ];
  }

  #renderRow(row) {
    const { model } = this;
    const [items, tiles] = [model.rowItems.getList(row), model.rowTiles.getList(row)];
    const coveringTiles = model.coveringTiles.subarray(model.rowItems.offsets[row]);
    const falseNegatives = items.filter((_, index) => coveringTiles[index] === FALSE_NEGATIVE);
    const covered = new Set([...tiles].flatMap((tile) => [...model.tileItems.getList(tile)]));
    const falsePositives = [...covered].filter((item) => model.isAbsent(row, item));
    const createTileEntry = (tile) =>
      createReason(
        createTileChip(model, tile, "", this.setSelection),
        describeMembership(model, row, tile),
      );
    return [
      this.#createHeading([model.getRowTitle(row)]),
      !model.metadata.rowLabels &&
        createElement(
          "p",
          {},
          withNouns`The rows have no names, so they are numbered from 0, as in the exported tables.`,
        ),
      createElement("p", {}, model.describeAttributes(row).join(" · ")),
      createSection("Tiles", tiles, createTileEntry, { isList: true }),
      this.#createOutlierSection(withNouns`Items in no tile`, row, falseNegatives, "uncovered"),
      this.#createOutlierSection(
        withNouns`Items that its tiles add`,
        row,
        falsePositives,
        "lacking",
      ),
      this.#createItemSection(withNouns`Items`, items),
      model.unknownCount &&
        this.#createItemSection(withNouns`Unknown items`, model.rowUnknownItems.getList(row)),
    ];
  }

  #renderItem(item) {
    const { model } = this;
    const [rows, label] = [model.itemRows.getList(item), model.getItemLabel(item)];
    const codeText = model.getItemCode(item) && `Its code is ${model.getItemCode(item)}. `;
    const support = formatPercent(rows.length, model.rowCount);
    const unknownCount = model.itemUnknownRows.getLength(item);
    const unknownText = unknownCount
      ? ` It is unknown in ${formatCount(unknownCount, "row")}.`
      : "";
    return [
      this.#createHeading([withNouns`Item ${label}`]),
      createElement("p", {}, withNouns`${codeText}${support} of the rows hold it.${unknownText}`),
      this.#createTileSection("Tiles", model.itemTiles.getList(item)),
      this.#createRowSection(withNouns`Rows`, rows, [label]),
    ];
  }

  #createHeading(titleNodes, canZoom = true) {
    return createElement(
      "div",
      { className: "title-bar" },
      createElement("h2", {}, ...titleNodes),
      ...(canZoom ? [createButton(this.zoomToSelection, "Zoom to it")] : []),
      createButton(() => this.setSelection({}), "Close"),
    );
  }

  #createTileSection(title, tiles) {
    const { tileRows, tileItems } = this.model;
    return createSection(title, tiles, (tile) => {
      const shape = `${formatNumber(tileRows.getLength(tile))} × ${tileItems.getLength(tile)}`;
      return createTileChip(this.model, tile, shape, this.setSelection);
    });
  }

  #createItemChip(item) {
    return createButton(() => this.setSelection({ item }), this.model.getItemLabel(item));
  }

  #createItemSection(title, items) {
    return createSection(title, items, (item) => this.#createItemChip(item));
  }

  /** Each of `items` with its reason, if it is among the report's outliers of this `kind`. */
  #createOutlierSection(title, row, items, kind) {
    const { model } = this;
    const outliers = model.metadata.outliers[kind];
    const reasons = new Map();
    outliers?.rows.forEach((other, record) => {
      if (other === model.rowOrder[row])
        reasons.set(model.itemRanks[outliers.items[record]], outliers.reasons[record]);
    });
    if (!reasons.size) return this.#createItemSection(title, items);
    const createEntry = (item) => createReason(this.#createItemChip(item), reasons.get(item) ?? "");
    return createSection(title, items, createEntry, { isList: true });
  }

  #createRowSection(title, rows, nameParts) {
    const { model } = this;
    const sortedRows = [...rows].sort((a, b) => model.rowOrder[a] - model.rowOrder[b]);
    const download = () =>
      downloadCsv(
        [...nameParts, title.toLowerCase()],
        [["row", "row_name"], ...sortedRows.map((row) => this.#getRowFields(row))],
      );
    const createChip = (row) =>
      createButton(() => this.setSelection({ row }), model.getRowLabel(row));
    return createSection(title, sortedRows, createChip, { download });
  }

  #createFalsePositiveSection(tile, nameParts) {
    const { model } = this;
    const count = model.countFalsePositives(tile);
    const createChip = ([row, item]) => {
      const text = `${model.getRowLabel(row)}: ${model.getItemLabel(item)}`;
      return createButton(() => this.setSelection({ row }), text);
    };
    const getFields = ([row, item]) => [...this.#getRowFields(row), model.getItemLabel(item)];
    const downloadCells = () =>
      downloadCsv(
        [...nameParts, "added"],
        [["row", "row_name", "item"], ...Array.from(model.iterateFalsePositives(tile), getFields)],
      );
    const download = count <= MAX_DOWNLOAD_RECORDS && downloadCells;
    return createSection("Added by the tile", model.iterateFalsePositives(tile), createChip, {
      count,
      download,
    });
  }

  #getRowFields(row) {
    return [this.model.rowOrder[row], this.model.getRowLabel(row)];
  }
}

function createReason(chip, text) {
  return createElement("li", {}, chip, createElement("p", {}, createMutedText(text)));
}
