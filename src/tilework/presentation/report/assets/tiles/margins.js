// Draws what surrounds the cells: labels, strips and the frame. Sizes are in pixels.

import { listIndices } from "common/arrays.js";
import { drawRotatedText, MUTED_COLOR, TEXT_COLOR } from "common/dom.js";
import { formatCount } from "common/text.js";
import { clipRange, iterateVisibleIndices } from "tiles/overlay.js";
import { getSelectionColor } from "tiles/raster.js";

const ITEM_LABEL_ANGLE = Math.PI / 3;
const UNSELECTED_LABEL_COLOR = "#98a1ad";
const MIN_LABELED_SIZE = 11;
const LABEL_SAMPLE_SIZE = 200;
const [MIN_LABEL_WIDTH, MAX_LABEL_WIDTH] = [24, 130];
const [STRIP_PITCH, STRIP_GAP] = [15, 6];

/** The margins for a sample of the labels. Each takes at most a quarter of the canvas. */
export function measureMargins(context, model, width, height) {
  const measureTexts = (texts, maxWidth) => {
    const widths = texts.map((text) => context.measureText(text).width);
    return Math.min(maxWidth, MAX_LABEL_WIDTH, Math.max(MIN_LABEL_WIDTH, ...widths));
  };
  const sampleIndices = (count) =>
    listIndices(Math.min(count, LABEL_SAMPLE_SIZE)).map((rank, _, { length }) =>
      Math.floor((rank * count) / length),
    );
  const rowTexts = sampleIndices(model.rowCount).map((row) => model.getRowLabel(row, true));
  const itemTexts = sampleIndices(model.itemCount).map((item) => model.getItemLabel(item, true));
  const stripNames = model.strips.map(({ name }) => name);
  const itemWidth = measureTexts(
    [...itemTexts, ...stripNames],
    (height / 4 - 18) / Math.sin(ITEM_LABEL_ANGLE),
  );
  return {
    left: Math.ceil(16 + measureTexts(rowTexts, width / 4 - 16)),
    top: Math.ceil(18 + itemWidth * Math.sin(ITEM_LABEL_ANGLE)),
    right: Math.ceil(
      Math.min(44, itemWidth * Math.cos(ITEM_LABEL_ANGLE)) + STRIP_PITCH * model.strips.length,
    ),
  };
}

export function drawMargins(context, view) {
  drawAxisLabels(context, view);
  drawStrips(context, view);
  drawFrame(context, view);
}

function findLabeledIndices(axis) {
  return [...iterateVisibleIndices(axis, MIN_LABELED_SIZE)].filter(
    (index) => axis.getCenter(index) > 0 && axis.getCenter(index) < axis.pixelCount,
  );
}

/** A text that is too wide is condensed, since a cut could make it equal to another. */
function drawColumnLabel(context, { items, margins }, text, x) {
  const distanceToRight = (items.pixelCount + margins.right - x) / Math.cos(ITEM_LABEL_ANGLE);
  const maxWidth = Math.min((margins.top - 14) / Math.sin(ITEM_LABEL_ANGLE), distanceToRight - 4);
  context.textAlign = "left";
  drawRotatedText(context, text, x, -10, ITEM_LABEL_ANGLE, maxWidth);
}

/** Draw the row and item labels, or a caption on an axis where none fits. */
function drawAxisLabels(context, view) {
  const { model, rows, items, selectedTile, margins } = view;
  const getLabelColor = (lists, index) =>
    selectedTile === null || lists.containsIndex(selectedTile, index)
      ? TEXT_COLOR
      : UNSELECTED_LABEL_COLOR;
  const [labeledRows, labeledItems] = [findLabeledIndices(rows), findLabeledIndices(items)];
  context.textAlign = "right";
  for (const row of labeledRows) {
    context.fillStyle = getLabelColor(model.tileRows, row);
    context.fillText(model.getRowLabel(row, true), -9, rows.getCenter(row), margins.left - 12);
  }
  for (const item of labeledItems) {
    context.fillStyle = getLabelColor(model.tileItems, item);
    drawColumnLabel(context, view, model.getItemLabel(item, true), items.getCenter(item));
  }
  [context.fillStyle, context.textAlign] = [MUTED_COLOR, "center"];
  const formatCaption = (axis, noun) =>
    `${formatCount(axis.findVisibleEnd() - axis.findIndexAt(0), noun)}: zoom in to read`;
  if (!labeledRows.length) {
    drawRotatedText(
      context,
      formatCaption(rows, "row"),
      -18,
      rows.pixelCount / 2,
      Math.PI / 2,
      rows.pixelCount,
    );
  }
  if (!labeledItems.length) {
    context.fillText(formatCaption(items, "item"), items.pixelCount / 2, -18, items.pixelCount);
  }
  if (labeledRows.length && !model.metadata.rowLabels) {
    context.textAlign = "right";
    context.fillText("from 0", -5, -9, margins.left - 6);
  }
}

/** A pixel has the color of the most frequent value among its rows. */
function drawStrips(context, view) {
  const { starts, byPixel } = view.rows.getBins();
  view.model.strips.forEach(({ name, colors, codes }, rank) => {
    const left = view.items.pixelCount + STRIP_GAP + rank * STRIP_PITCH;
    byPixel.forEach((bin, y) => {
      const counts = new Int32Array(colors.length + 1);
      for (let row = starts[bin]; row < starts[bin + 1]; row++) counts[codes[row] + 1]++;
      context.fillStyle = colors[counts.indexOf(Math.max(...counts)) - 1] ?? "white";
      context.fillRect(left, y, STRIP_PITCH - 3, 1);
    });
    context.fillStyle = MUTED_COLOR;
    drawColumnLabel(context, view, name, left + STRIP_PITCH / 2);
  });
}

/** Draw the border, dashes beside squeezed elements, and ticks at the selected tile's elements. */
function drawFrame(context, { model, rows, items, selectedTile }) {
  [context.strokeStyle, context.lineWidth] = ["#c9cfd7", 1];
  context.strokeRect(-1.5, -1.5, items.pixelCount + 3, rows.pixelCount + 3);
  for (const [axis, lists, drawTick] of [
    [rows, model.tileRows, (y, length, depth) => context.fillRect(-7, y, depth, length)],
    [items, model.tileItems, (x, length, depth) => context.fillRect(x, -7, length, depth)],
  ]) {
    context.fillStyle = MUTED_COLOR;
    for (let pixel = 0; pixel < axis.pixelCount; pixel += 4) {
      if (axis.isSqueezedAt(axis.findIndexAt(pixel))) drawTick(pixel, 2, 3);
    }
    if (selectedTile === null) continue;
    context.fillStyle = getSelectionColor(model, selectedTile);
    let drawnEnd = 0;
    for (const index of lists.getList(selectedTile)) {
      const [start, end] = clipRange(axis, index, index);
      if (end <= drawnEnd || start >= axis.pixelCount) continue;
      drawnEnd = Math.max(end, start + 1.5);
      drawTick(start, drawnEnd - start, 4);
    }
  }
}
