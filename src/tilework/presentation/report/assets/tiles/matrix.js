// The matrix canvas: its layout, zoom and cursor. Sizes are in pixels.

import { getElement, resetCanvas, showTooltip } from "common/dom.js";
import { withNouns } from "common/text.js";
import { Axis } from "tiles/axis.js";
import { listenForGestures } from "tiles/gestures.js";
import { drawMargins, measureMargins } from "tiles/margins.js";
import { formatTileList } from "tiles/model.js";
import { drawOverlay } from "tiles/overlay.js";
import { rasterizeCells } from "tiles/raster.js";

const ZOOM_STEP = 2;
const ARROW_KEYS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const SHIFT_STEPS_PER_VIEWPORT = 5;
const SNAP_RADIUS = { mouse: 1, other: 6 };

export class MatrixView {
  #canvas = getElement("matrix");
  #raster = document.createElement("canvas");
  #isRasterStale = true;
  #isDrawPending = false;
  selection = {};
  cursor = {}; // { row, item }, or over a strip only { row }.
  zoomShortcuts = {
    "+": () => this.#zoomAtCursor(ZOOM_STEP),
    "=": () => this.#zoomAtCursor(ZOOM_STEP),
    "-": () => this.#zoomAtCursor(1 / ZOOM_STEP),
    0: () => this.#zoomAtCursor(0),
  };

  constructor(model, setSelection) {
    Object.assign(this, { model, setSelection });
    this.rows = new Axis(model.metadata.rowWidthRuns);
    this.items = new Axis(model.metadata.itemWidthRuns);
    this.#updateLayout();
    new ResizeObserver(() => this.#updateLayout()).observe(this.#canvas);
    if (!model.rowCount || !model.itemCount) return;
    listenForGestures(this.#canvas, {
      onHover: (point) => this.#moveCursor(point),
      onLeave: () => this.#hideCursor(),
      onTap: (point) => this.#moveCursor(point) && this.#selectAtCursor(),
      onPan: (deltaX, deltaY) => this.#panBy(deltaX, deltaY),
      onZoom: (factor, point) => this.#zoomBy(factor, ...this.#getPosition(point)),
    });
    this.#canvas.addEventListener("keydown", (event) => this.#handleKey(event));
    for (const [id, key] of Object.entries({ "zoom-in": "+", "zoom-out": "-", "zoom-reset": 0 })) {
      getElement(id).onclick = this.zoomShortcuts[key];
    }
  }

  get selectedTile() {
    return this.selection.tile ?? null;
  }

  showSelection(selection) {
    this.selection = selection;
    if ("row" in selection) this.rows.scrollIntoView(selection.row);
    if ("item" in selection) this.items.scrollIntoView(selection.item);
    this.#scheduleDraw();
  }

  /** Each axis has its own zoom. For a row or an item, the other axis shows its nonzeros. */
  zoomToSelection() {
    const { model } = this;
    const { tile, row, item } = this.selection;
    let lists = [model.tileRows, model.tileItems].map((each) => each.getList(tile));
    if (row !== undefined) lists = [[row], model.rowItems.getList(row)];
    if (item !== undefined) lists = [model.itemRows.getList(item), [item]];
    [this.rows, this.items].forEach((axis, index) => {
      if (lists[index].length) axis.zoomToIndices(lists[index]);
    });
    this.#scheduleDraw();
  }

  #updateLayout() {
    const { clientWidth: width, clientHeight: height } = this.#canvas;
    const margins = measureMargins(resetCanvas(this.#canvas), this.model, width, height);
    this.margins = margins;
    this.rows.setViewport(Math.max(1, height - margins.top - 6));
    this.items.setViewport(Math.max(1, width - margins.left - margins.right));
    this.#isRasterStale = true;
    this.#drawCanvas();
  }

  #panBy(deltaX, deltaY) {
    this.items.panBy(deltaX);
    this.rows.panBy(deltaY);
    showTooltip([]);
    this.#scheduleDraw();
  }

  /** Over the labels of one axis, only that axis zooms. */
  #zoomBy(factor, x, y) {
    if (y >= 0) this.rows.zoomAt(y, factor);
    if (x >= 0) this.items.zoomAt(x, factor);
    this.#scheduleDraw();
  }

  #zoomAtCursor(factor) {
    const { row, item } = { ...this.selection, ...this.cursor };
    const getPixel = (axis, index) =>
      Math.max(
        0,
        Math.min(
          axis.pixelCount,
          index === undefined ? axis.pixelCount / 2 : axis.getCenter(index),
        ),
      );
    this.#zoomBy(factor, getPixel(this.items, item), getPixel(this.rows, row));
  }

  #scheduleDraw(invalidatesRaster = true) {
    this.#isRasterStale ||= invalidatesRaster;
    if (this.#isDrawPending) return;
    this.#isDrawPending = true;
    requestAnimationFrame(() => {
      this.#isDrawPending = false;
      this.#drawCanvas();
    });
  }

  #drawCanvas() {
    const [down, across] = [this.rows, this.items].map(
      ({ zoom }) => `${zoom.toLocaleString("en", { maximumFractionDigits: 1 })}×`,
    );
    getElement("zoom").value = down === across ? down : `↕ ${down} ↔ ${across}`;
    if (!this.model.rowCount || !this.model.itemCount) return;
    if (this.#isRasterStale) {
      const image = rasterizeCells(this.model, this.rows, this.items, this.selectedTile);
      [this.#raster.width, this.#raster.height] = [image.width, image.height];
      this.#raster.getContext("2d").putImageData(image, 0, 0);
      this.#isRasterStale = false;
    }
    const context = resetCanvas(this.#canvas);
    context.translate(this.margins.left, this.margins.top);
    context.imageSmoothingEnabled = false;
    context.drawImage(this.#raster, 0, 0);
    drawOverlay(context, this);
    drawMargins(context, this);
  }

  #getPosition({ clientX, clientY }) {
    const { left, top } = this.#canvas.getBoundingClientRect();
    return [clientX - left - this.margins.left, clientY - top - this.margins.top];
  }

  #hideCursor() {
    this.cursor = {};
    showTooltip([]);
    this.#scheduleDraw(false);
  }

  /** Move the cursor and the tooltip to `point`. Return whether there is a cell or a strip. */
  #moveCursor(point) {
    const [x, y] = this.#getPosition(point);
    const isBeside = x >= this.items.pixelCount;
    this.#hideCursor();
    if (x < 0 || y < 0 || y >= this.rows.pixelCount || (isBeside && !this.model.strips.length))
      return false;
    const radius = SNAP_RADIUS[point.pointerType ?? "mouse"] ?? SNAP_RADIUS.other;
    this.cursor = isBeside ? { row: this.rows.findIndexAt(y) } : this.#findMarkAt(x, y, radius);
    showTooltip(this.#describeCursor(), point);
    return true;
  }

  /** A pixel may stand for many cells. Prefer one that it shows: in a tile, present, or unknown. */
  #findMarkAt(x, y, maxRadius) {
    const { model, rows, items } = this;
    for (const radius of [0, maxRadius]) {
      const [[top, bottom], [left, right]] = [
        rows.findRangeAt(y, radius),
        items.findRangeAt(x, radius),
      ];
      let mark = null;
      for (const lists of [model.rowItems, model.rowUnknownItems]) {
        for (let row = top; row < bottom; row++) {
          const item = lists.findCeiling(row, left);
          if (!(item < right)) continue;
          if (model.findTilesAt(row, item).length) return { row, item };
          mark ??= { row, item };
        }
      }
      if (mark) return mark;
    }
    return { row: rows.findIndexAt(y), item: items.findIndexAt(x) };
  }

  #describeCursor() {
    const { model } = this;
    const { row, item } = this.cursor;
    const attributes = model.describeAttributes(row);
    if (item === undefined) return [model.getRowTitle(row), ...attributes];
    const tiles = model.findTilesAt(row, item);
    const tileList =
      tiles.length === 1
        ? `tile ${tiles[0]}: ${model.getTileName(tiles[0], true)}`
        : formatTileList(tiles);
    const zeroText = tiles.length ? `Absent, and added by ${tileList}` : "Absent";
    const otherText = `${model.isUnknown(row, item) ? "Unknown" : "Present"}, in ${tileList}`;
    return [
      model.getRowTitle(row) + (attributes.length ? ` · ${attributes.join(" · ")}` : ""),
      withNouns`Item ${model.getItemLabel(item)}`,
      model.isAbsent(row, item) ? zeroText : otherText,
    ];
  }

  /** Repeated calls cycle through the cell's tiles, then select its row, and then nothing. */
  #selectAtCursor() {
    const { row, item } = this.cursor;
    const tiles = item === undefined ? [] : this.model.findTilesAt(row, item);
    const tile = tiles[tiles.indexOf(this.selectedTile) + 1];
    if (this.selection.row === row) this.setSelection({});
    else this.setSelection(tile === undefined ? { row } : { tile });
  }

  #handleKey(event) {
    const { rows, items } = this;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (!(event.key in ARROW_KEYS) && event.key !== "Enter") return;
    event.preventDefault();
    const moveIndex = (axis, index, direction) => {
      if (index === undefined) return axis.findIndexAt(axis.pixelCount / 2);
      const shiftDistance = (direction * axis.pixelCount) / SHIFT_STEPS_PER_VIEWPORT;
      const shiftIndex = axis.findIndexAt(axis.getStart(index) + shiftDistance);
      const nextIndex = event.shiftKey && direction ? shiftIndex : index + direction;
      return Math.max(0, Math.min(axis.count - 1, nextIndex));
    };
    const [rowDirection, itemDirection] = ARROW_KEYS[event.key] ?? [0, 0];
    const start = { ...this.selection, ...this.cursor };
    const row = moveIndex(rows, start.row, rowDirection);
    const item = moveIndex(items, start.item, itemDirection);
    this.cursor = { row, item };
    if (event.key === "Enter") this.#selectAtCursor();
    rows.scrollIntoView(row);
    items.scrollIntoView(item);
    getElement("status").textContent = this.#describeCursor().join(". ");
    this.#scheduleDraw();
  }
}
