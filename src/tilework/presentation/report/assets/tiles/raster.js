// Rasterizes the cells. Where a pixel represents many cells, its opacity depends on their density.

import { buildMask } from "common/arrays.js";
import { parseColor } from "common/dom.js";
import { FALSE_NEGATIVE, IN_OTHER_TILE } from "tiles/model.js";

const DEFAULT_SELECTION_COLOR = "#c2185b";
const FALSE_POSITIVE_OPACITY = 0.2;
const UNSELECTED_OPACITY = 0.2;
// The floor and the gamma curve keep sparse regions visible.
const MIN_OPACITY = 0.18;
const DENSITY_GAMMA = 0.7;
// These keep a small selected tile visible in bins that it shares with other cells.
const SELECTED_WEIGHT = 1000;
const MIN_SELECTED_OPACITY = 0.8;
// A bin's accumulator has the sums of red, green and blue, and then these two fields.
const [WEIGHT_FIELD, COUNT_FIELD, FIELD_COUNT] = [3, 4, 5];

export function getSelectionColor(model, tile) {
  return model.highlightColors.get(tile) ?? DEFAULT_SELECTION_COLOR;
}

/** Return the viewport as ImageData. Unless `selectedTile` is null, all other cells are faded. */
export function rasterizeCells(model, rows, items, selectedTile) {
  const bins = { rows: rows.getBins(), items: items.getBins() };
  const binColors = new Float32Array(3 * bins.rows.count * bins.items.count).fill(255);
  for (const tile of getEmphasizedTiles(model, selectedTile).reverse()) {
    blendTileBackground(model, tile, bins, binColors);
  }
  blendCells(model, selectedTile, bins, binColors);

  const image = new ImageData(items.pixelCount, rows.pixelCount);
  const pixels = image.data.fill(255);
  for (let y = 0, target = 0; y < rows.pixelCount; y++) {
    const rowOffset = bins.rows.byPixel[y] * bins.items.count;
    for (let x = 0; x < items.pixelCount; x++, target += 4) {
      const source = 3 * (rowOffset + bins.items.byPixel[x]);
      for (let channel = 0; channel < 3; channel++) {
        pixels[target + channel] = binColors[source + channel];
      }
    }
  }
  return image;
}

/** The selected tile, or if there is none, the highlighted tiles. */
export function getEmphasizedTiles(model, selectedTile) {
  return selectedTile === null ? [...model.highlightColors.keys()] : [selectedTile];
}

/** [bin, the fraction of it that `indices` fill], for each visible bin that they intersect. */
function computeBinFractions(indices, axisBins) {
  const fractions = new Map();
  for (const index of indices) {
    const bin = axisBins.byElement[index];
    if (bin >= 0) fractions.set(bin, (fractions.get(bin) ?? 0) + 1 / axisBins.countElements(bin));
  }
  return [...fractions];
}

/** Fill the tile with a light color. `blendCells` overwrites it, except at false positives. */
function blendTileBackground(model, tile, bins, binColors) {
  if (!model.countFalsePositives(tile)) return;
  const rowFractions = computeBinFractions(model.tileRows.getList(tile), bins.rows);
  const itemFractions = computeBinFractions(model.tileItems.getList(tile), bins.items);
  const rgb = parseColor(getSelectionColor(model, tile), FALSE_POSITIVE_OPACITY);
  for (const [rowBin, rowFraction] of rowFractions) {
    for (const [itemBin, itemFraction] of itemFractions) {
      const offset = 3 * (rowBin * bins.items.count + itemBin);
      for (let channel = 0; channel < 3; channel++) {
        const difference = rgb[channel] - binColors[offset + channel];
        binColors[offset + channel] += rowFraction * itemFraction * difference;
      }
    }
  }
}

/** RGB for each value of `model.coveringTiles`, at the index value - IN_OTHER_TILE. */
function buildPalette(model, opacity) {
  const palette = [];
  const entries = [
    [IN_OTHER_TILE, model.metadata.otherTilesColor],
    [FALSE_NEGATIVE, model.metadata.falseNegativeColor],
    ...model.highlightColors,
  ];
  for (const [value, color] of entries) palette[value - IN_OTHER_TILE] = parseColor(color, opacity);
  return palette;
}

/** Blend the weighted mean color of each bin's nonzeros and unknown cells into `binColors`. */
function blendCells(model, selectedTile, bins, binColors) {
  const hasSelection = selectedTile !== null;
  const unselectedOpacity = hasSelection ? UNSELECTED_OPACITY : 1;
  const palette = buildPalette(model, unselectedOpacity);
  const unknownRgb = parseColor(model.metadata.unknownColor, unselectedOpacity);
  const selectedUnknownRgb = parseColor(model.metadata.unknownColor);
  const selectedRgb = hasSelection ? parseColor(getSelectionColor(model, selectedTile)) : null;
  const getSelected = (lists) => (hasSelection ? lists.getList(selectedTile) : []);
  const isSelectedRow = buildMask(model.rowCount, getSelected(model.tileRows));
  const isSelectedItem = buildMask(model.itemCount, getSelected(model.tileItems));
  const sums = new Float64Array(FIELD_COUNT * bins.items.count);
  const addCells = ({ offsets, indices }, row, isUnknown) => {
    for (let offset = offsets[row]; offset < offsets[row + 1]; offset++) {
      const target = FIELD_COUNT * bins.items.byElement[indices[offset]];
      if (target < 0) continue;
      const isSelected = isSelectedRow[row] && isSelectedItem[indices[offset]];
      let rgb = isSelected ? selectedUnknownRgb : unknownRgb;
      if (!isUnknown) {
        rgb = isSelected ? selectedRgb : palette[model.coveringTiles[offset] - IN_OTHER_TILE];
      }
      const weight = isSelected ? SELECTED_WEIGHT : 1;
      for (let channel = 0; channel < 3; channel++) sums[target + channel] += weight * rgb[channel];
      sums[target + WEIGHT_FIELD] += weight;
      sums[target + COUNT_FIELD]++;
    }
  };
  for (let rowBin = 0; rowBin < bins.rows.count; rowBin++) {
    sums.fill(0);
    for (let row = bins.rows.starts[rowBin]; row < bins.rows.starts[rowBin + 1]; row++) {
      addCells(model.rowItems, row, false);
      addCells(model.rowUnknownItems, row, true);
    }
    for (let itemBin = 0; itemBin < bins.items.count; itemBin++) {
      const source = FIELD_COUNT * itemBin;
      const [weight, count] = [sums[source + WEIGHT_FIELD], sums[source + COUNT_FIELD]];
      if (!count) continue;
      const density = count / (bins.rows.countElements(rowBin) * bins.items.countElements(itemBin));
      const opacity = Math.max(
        weight > count ? MIN_SELECTED_OPACITY : 0,
        MIN_OPACITY + (1 - MIN_OPACITY) * density ** DENSITY_GAMMA,
      );
      const target = 3 * (rowBin * bins.items.count + itemBin);
      for (let channel = 0; channel < 3; channel++) {
        const mean = sums[source + channel] / weight;
        binColors[target + channel] += opacity * (mean - binColors[target + channel]);
      }
    }
  }
}
