// The tiles and their data, decoded from the payloads of tiles.py. Rows and items are indexed in
// display order.

import { accumulateInPlace, invertPermutation } from "common/arrays.js";
import { getLabel, metadata, readArray, readRaggedArray } from "common/payload.js";
import { formatNumber, formatOrdinal, withNouns } from "common/text.js";

// The values of `Model.coveringTiles` that are not tile indices.
export const FALSE_NEGATIVE = -1;
export const IN_OTHER_TILE = -2;

// A tile with more items than this multiple of a row's length is probed by binary search.
const MAX_SCAN_RATIO = 16;
const MAX_LISTED_TILES = 8;

export function formatTileList(tiles) {
  if (!tiles.length) return "no tile";
  const omittedCount = tiles.length - MAX_LISTED_TILES;
  const suffix = omittedCount > 0 ? ` and ${formatNumber(omittedCount)} more` : "";
  const indices = tiles.slice(0, MAX_LISTED_TILES).join(", ");
  return `tile${tiles.length > 1 ? "s" : ""} ${indices}${suffix}`;
}

export class Model {
  constructor() {
    this.metadata = metadata;
    [this.rowCount, this.itemCount] = metadata.shape;
    this.tileCount = metadata.nonzeroCounts.length;
    // For each display index, the index in the data.
    this.rowOrder = accumulateInPlace(readArray(this.rowCount));
    this.itemOrder = accumulateInPlace(readArray(this.itemCount));
    this.rowItems = readRaggedArray(this.rowCount);
    this.rowUnknownItems = readRaggedArray(this.rowCount);
    this.tileRows = readRaggedArray(this.tileCount);
    this.tileItems = readRaggedArray(this.tileCount);
    this.conditionRows = metadata.conditions && readRaggedArray(this.tileCount);
    this.strips = metadata.strips.map((strip) => ({ ...strip, codes: readArray(this.rowCount) }));
    [this.rowRanks, this.itemRanks] = [this.rowOrder, this.itemOrder].map(invertPermutation);
    this.nonzeroCount = this.rowItems.indices.length;
    this.itemRows = this.rowItems.transpose(this.itemCount);
    this.unknownCount = this.rowUnknownItems.indices.length;
    this.itemUnknownRows = this.rowUnknownItems.transpose(this.itemCount);
    this.rowTiles = this.tileRows.transpose(this.rowCount);
    this.itemTiles = this.tileItems.transpose(this.itemCount);
    const { highlightedTiles, tileColors } = metadata;
    this.highlightColors = new Map(
      highlightedTiles.map((tile, rank) => [tile, tileColors[rank % tileColors.length]]),
    );
    this.coveringTiles = this.#findCoveringTiles();
  }

  /** For each nonzero: its first highlighted tile, IN_OTHER_TILE or FALSE_NEGATIVE. */
  #findCoveringTiles() {
    const { offsets, indices } = this.rowItems;
    const coveringTiles = new Int32Array(this.nonzeroCount).fill(FALSE_NEGATIVE);
    // The offset of each item's latest nonzero. One below `start` belongs to an earlier row.
    const itemOffsets = new Int32Array(this.itemCount).fill(-1);
    for (let row = 0; row < this.rowCount; row++) {
      const [start, end] = [offsets[row], offsets[row + 1]];
      for (let offset = start; offset < end; offset++) itemOffsets[indices[offset]] = offset;
      for (const tile of this.rowTiles.getList(row)) {
        const value = this.highlightColors.has(tile) ? tile : IN_OTHER_TILE;
        const items = this.tileItems.getList(tile);
        const markCovered = (offset) => {
          if (coveringTiles[offset] < 0) coveringTiles[offset] = value;
        };
        if (items.length <= MAX_SCAN_RATIO * (end - start)) {
          for (const item of items) if (itemOffsets[item] >= start) markCovered(itemOffsets[item]);
        } else {
          for (let offset = start; offset < end; offset++) {
            if (this.tileItems.containsIndex(tile, indices[offset])) markCovered(offset);
          }
        }
      }
    }
    return coveringTiles;
  }

  getRowLabel(row, isShort = false) {
    return getLabel(metadata.rowLabels, this.rowOrder[row], isShort);
  }

  getItemLabel(item, isShort = false) {
    return getLabel(metadata.itemLabels, this.itemOrder[item], isShort);
  }

  /** An unnamed row's label is its position from 0, as in the exported tables. */
  getRowTitle(row) {
    const note = metadata.rowLabels
      ? ""
      : ` (the ${formatOrdinal(this.rowOrder[row] + 1)} in the data)`;
    return withNouns`Row ${this.getRowLabel(row)}${note}`;
  }

  /** "name: value" for each strip in which the row has a value. */
  describeAttributes(row) {
    return this.strips
      .filter(({ codes }) => codes[row] >= 0)
      .map(({ name, texts, codes }) => `${name}: ${texts[codes[row]]}`);
  }

  /** The rows that contain all of the tile's items, whether or not they are in it. */
  findSupportingRows(tile) {
    const [rarest, ...others] = [...this.tileItems.getList(tile)].sort(
      (a, b) => this.itemRows.getLength(a) - this.itemRows.getLength(b),
    );
    const hasOthers = (row) => others.every((item) => this.rowItems.containsIndex(row, item));
    return this.itemRows.getList(rarest).filter(hasOthers);
  }

  getItemCode(item) {
    return this.metadata.itemCodes?.[this.itemOrder[item]] ?? "";
  }

  getTileName(tile, isShort = false) {
    return (isShort ? metadata.shortTileNames : metadata.tileNames)[tile];
  }

  /** The tiles that `tile` directly contains, or with `isUpward` those that contain it. */
  findRelatives(tile, isUpward) {
    const [from, to] = isUpward ? [1, 0] : [0, 1];
    return metadata.hierarchy.filter((edge) => edge[from] === tile).map((edge) => edge[to]);
  }

  getTileColor(tile) {
    return this.highlightColors.get(tile) ?? this.metadata.otherTilesColor;
  }

  countKnownCells(tile) {
    return this.metadata.knownCounts[tile];
  }

  countUnknownCells(tile) {
    const cellCount = this.tileRows.getLength(tile) * this.tileItems.getLength(tile);
    return cellCount - this.countKnownCells(tile);
  }

  isUnknown(row, item) {
    return this.rowUnknownItems.containsIndex(row, item);
  }

  isAbsent(row, item) {
    return !this.rowItems.containsIndex(row, item) && !this.isUnknown(row, item);
  }

  countFalsePositives(tile) {
    return this.countKnownCells(tile) - this.metadata.nonzeroCounts[tile];
  }

  isLeftover(tile) {
    return this.tileRows.getLength(tile) === 1 || this.tileItems.getLength(tile) === 1;
  }

  hasFalsePositives() {
    return this.metadata.nonzeroCounts.some((_, tile) => this.countFalsePositives(tile) > 0);
  }

  /** The most characteristic first: by evidence in a discovered tile, and otherwise by rarity. */
  getRankedItems(tile) {
    if (this.metadata.discovery) return this.metadata.discovery.rankedItems[tile];
    return [...this.tileItems.getList(tile)].sort(
      (a, b) => this.itemRows.getLength(a) - this.itemRows.getLength(b),
    );
  }

  findTilesAt(row, item) {
    return [...this.rowTiles.getList(row)].filter((tile) =>
      this.tileItems.containsIndex(tile, item),
    );
  }

  /** Yields [row, item]. */
  *iterateFalsePositives(tile) {
    if (!this.countFalsePositives(tile)) return;
    for (const row of this.tileRows.getList(tile)) {
      for (const item of this.tileItems.getList(tile)) {
        if (this.isAbsent(row, item)) yield [row, item];
      }
    }
  }

  /** [other tile, shared cell count] for each overlapping tile, in descending order of count. */
  findOverlaps(tile) {
    const countShared = (elements, elementTiles) => {
      const counts = new Int32Array(this.tileCount);
      for (const element of elements) {
        for (const other of elementTiles.getList(element)) counts[other]++;
      }
      return counts;
    };
    const rowCounts = countShared(this.tileRows.getList(tile), this.rowTiles);
    const itemCounts = countShared(this.tileItems.getList(tile), this.itemTiles);
    return Array.from(rowCounts, (rowCount, other) => [other, rowCount * itemCounts[other]])
      .filter(([other, cellCount]) => cellCount && other !== tile)
      .sort((a, b) => b[1] - a[1]);
  }
}
