// Draws the grid, bounding boxes, tile numbers and the cursor over the raster. Sizes are in pixels.

import { TEXT_COLOR } from "common/dom.js";
import { getEmphasizedTiles, getSelectionColor } from "tiles/raster.js";

// The minimum cell sizes at which grid lines and false positive markers are drawn.
const MIN_GRID_SIZE = 7;
const MIN_MARKED_SIZE = 5;
const TILE_LABEL_WIDTH = 22;
const TILE_LABEL_HEIGHT = 15;
const MAX_ANCHOR_RUNS = 8;
// Factors on the score of a label anchor where another tile's color shows, or another label is.
const OCCLUSION_PENALTY = 0.02;
const COLLISION_PENALTY = 1e-4;
// The fill color, the line color and the line width.
const CURSOR_STYLE = ["#1c243018", "#1c243090", 1];
const SELECTION_STYLE = ["#c2185b20", "#c2185b", 1.5];

/** `view` is the MatrixView. The origin of `context` is the top left corner of the cells. */
export function drawOverlay(context, view) {
  const { model, rows, items, selectedTile } = view;
  context.save();
  context.beginPath();
  context.rect(-1, -1, items.pixelCount + 2, rows.pixelCount + 2);
  context.clip();
  drawGrid(context, view);
  drawFalsePositives(context, view);
  const boxes = getEmphasizedTiles(model, selectedTile)
    .filter((tile) => model.tileRows.getLength(tile))
    .map((tile) => computeBox(tile, view));
  for (const box of boxes.toReversed()) drawBox(context, box);
  drawTileLabels(context, boxes, view);
  drawBands(context, view, view.selection, SELECTION_STYLE);
  drawBands(context, view, view.cursor, CURSOR_STYLE);
  context.restore();
}

export function* iterateVisibleIndices(axis, minSize) {
  if (axis.unsqueezedSize < minSize) return;
  for (let index = axis.findIndexAt(0); index < axis.count; index++) {
    if (axis.getStart(index) >= axis.pixelCount) return;
    if (axis.getSize(index) >= minSize) yield index;
  }
}

/** The pixel range from element `first` to `last`, clipped to the viewport plus `margin`. */
export function clipRange(axis, first, last, margin = 0) {
  return [
    Math.max(-margin, axis.getStart(first)),
    Math.min(axis.pixelCount + margin, axis.getStart(last + 1)),
  ];
}

function drawGrid(context, { rows, items }) {
  context.fillStyle = "#ffffff70";
  for (const row of iterateVisibleIndices(rows, MIN_GRID_SIZE)) {
    context.fillRect(0, Math.round(rows.getStart(row)), items.pixelCount, 1);
  }
  for (const item of iterateVisibleIndices(items, MIN_GRID_SIZE)) {
    context.fillRect(Math.round(items.getStart(item)), 0, 1, rows.pixelCount);
  }
}

/** Draw a dot in each false positive, including those of tiles that are not highlighted. */
function drawFalsePositives(context, { model, rows, items, selectedTile }) {
  const visibleItems = [...iterateVisibleIndices(items, MIN_MARKED_SIZE)];
  for (const row of iterateVisibleIndices(rows, MIN_MARKED_SIZE)) {
    const tiles = [...model.rowTiles.getList(row)].filter(
      (tile) => model.countFalsePositives(tile) && (selectedTile ?? tile) === tile,
    );
    for (const item of tiles.length ? visibleItems : []) {
      const tile = tiles.find((tile) => model.tileItems.containsIndex(tile, item));
      if (tile === undefined || !model.isAbsent(row, item)) continue;
      const radius = Math.min(3, rows.getSize(row) / 5, items.getSize(item) / 5);
      context.fillStyle =
        selectedTile === null ? model.getTileColor(tile) : getSelectionColor(model, tile);
      context.beginPath();
      context.arc(items.getCenter(item), rows.getCenter(row), radius, 0, 2 * Math.PI);
      context.fill();
    }
  }
}

/** The tile's bounding box. Sides that are outside the viewport remain just outside it. */
function computeBox(tile, { model, rows, items }) {
  const getExtent = (axis, indices) => clipRange(axis, indices[0], indices.at(-1), 5);
  const [left, right] = getExtent(items, model.tileItems.getList(tile));
  const [top, bottom] = getExtent(rows, model.tileRows.getList(tile));
  return { tile, left, right, top, bottom, color: getSelectionColor(model, tile) };
}

function drawBox(context, { left, right, top, bottom, color }) {
  if (left > right || top > bottom) return;
  [context.strokeStyle, context.lineWidth] = [color, 1.25];
  context.strokeRect(left, top, right - left, bottom - top);
}

/** The longest visible runs of consecutive `indices`, as { center, length }. */
function findLongestRuns(axis, indices) {
  const runs = [];
  for (let first = 0, last = 0; first < indices.length; first = ++last) {
    while (indices[last + 1] === indices[last] + 1) last++;
    const [start, end] = clipRange(axis, indices[first], indices[last]);
    if (start < end) runs.push({ center: (start + end) / 2, length: end - start });
  }
  return runs.sort((a, b) => b.length - a.length).slice(0, MAX_ANCHOR_RUNS);
}

/** The center of the tile's largest block that has the tile's color and none of `anchors`. */
function findLabelAnchor(tile, anchors, { model, rows, items }) {
  let best = null;
  const itemRuns = findLongestRuns(items, model.tileItems.getList(tile));
  for (const rowRun of findLongestRuns(rows, model.tileRows.getList(tile))) {
    for (const itemRun of itemRuns) {
      const [x, y] = [itemRun.center, rowRun.center];
      const tiles = model.findTilesAt(rows.findIndexAt(y), items.findIndexAt(x));
      const isOnTop = tiles.find((other) => model.highlightColors.has(other)) === tile;
      const hasCollision = anchors.some(
        (other) =>
          Math.abs(other.y - y) < TILE_LABEL_HEIGHT && Math.abs(other.x - x) < TILE_LABEL_WIDTH,
      );
      const area = rowRun.length * itemRun.length;
      const score =
        area * (isOnTop ? 1 : OCCLUSION_PENALTY) * (hasCollision ? COLLISION_PENALTY : 1);
      if (!best || score > best.score) best = { x, y, score };
    }
  }
  return best;
}

function drawTileLabels(context, boxes, view) {
  const anchors = [];
  context.textAlign = "center";
  context.lineWidth = 1.5;
  for (const box of boxes) {
    const anchor = findLabelAnchor(box.tile, anchors, view);
    if (!anchor) continue;
    anchors.push(anchor);
    const width = context.measureText(box.tile).width + 9;
    const x = Math.max(0, Math.min(anchor.x - width / 2, view.items.pixelCount - width));
    const y = Math.max(0, Math.min(anchor.y - 8, view.rows.pixelCount - TILE_LABEL_HEIGHT));
    context.beginPath();
    context.roundRect(x, y, width, TILE_LABEL_HEIGHT, 4);
    [context.fillStyle, context.strokeStyle] = ["white", box.color];
    context.fill();
    context.stroke();
    context.fillStyle = TEXT_COLOR;
    context.fillText(box.tile, x + width / 2, y + 8);
  }
}

function drawBands(context, { rows, items }, { row = null, item = null }, style) {
  const getBand = (axis, index) => [axis.getStart(index), Math.max(1, axis.getSize(index))];
  [context.fillStyle, context.strokeStyle, context.lineWidth] = style;
  const rectangles = [];
  if (row !== null) {
    const [y, height] = getBand(rows, row);
    rectangles.push([-2, y, items.pixelCount + 4, height]);
  }
  if (item !== null) {
    const [x, width] = getBand(items, item);
    rectangles.push([x, -2, width, rows.pixelCount + 4]);
  }
  for (const rectangle of rectangles) {
    context.fillRect(...rectangle);
    context.strokeRect(...rectangle);
  }
}
