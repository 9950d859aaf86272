// The scatter plot. The patterns that the filters exclude are gray. Sizes are in pixels.

import { listIndices } from "common/arrays.js";
import {
  drawRotatedText,
  getElement,
  MUTED_COLOR,
  resetCanvas,
  showTooltip,
  TEXT_COLOR,
} from "common/dom.js";
import { Scale } from "patterns/scales.js";

const MARGINS = { left: 56, top: 6, right: 14, bottom: 36 };
const [EXCLUDED_COLOR, GRID_COLOR] = ["#e3e6ea", "#eef0f3"];
const SNAP_DISTANCE = 12;
const MIN_BOX_SIZE = 6; // A shorter drag is a click.

export class ScatterPlot {
  #canvas = getElement("scatter");
  #image = document.createElement("canvas"); // Without the selection and the box.
  #matches = [];
  #selected = null;

  constructor(model, colorScale, onSelect, onBox) {
    Object.assign(this, { model, colorScale, onSelect, onBox });
    const { support, confidence, surprise } = model.measures;
    this.scales = [new Scale(support, true), new Scale(confidence ?? surprise, false)];
    this.fractions = this.scales.map((scale) =>
      Float32Array.from(scale.measure.values, (value) => scale.getFraction(value)),
    );
    new ResizeObserver(() => this.#drawPoints()).observe(this.#canvas);
    this.#addPointerListeners();
  }

  showMatches(matches) {
    this.#matches = matches;
    this.#drawPoints();
  }

  showSelection(pattern) {
    this.#selected = pattern;
    this.#drawMarks();
  }

  #getX(fraction) {
    return MARGINS.left + fraction * this.width;
  }

  #getY(fraction) {
    return MARGINS.top + (1 - fraction) * this.height;
  }

  #getPoint(pattern) {
    return [this.#getX(this.fractions[0][pattern]), this.#getY(this.fractions[1][pattern])];
  }

  #drawPoints() {
    const context = resetCanvas(this.#canvas);
    this.width = this.#canvas.clientWidth - MARGINS.left - MARGINS.right;
    this.height = this.#canvas.clientHeight - MARGINS.top - MARGINS.bottom;
    if (this.width < 1 || this.height < 1) return;
    this.#drawAxes(context);
    // A pixel shows its highest level: 1 for an excluded pattern, and then the colors.
    const stride = this.#canvas.clientWidth;
    const levels = new Uint8Array(stride * this.#canvas.clientHeight);
    const raiseLevel = (pattern, level) => {
      const [x, y] = this.#getPoint(pattern).map(Math.round);
      levels[y * stride + x] = Math.max(levels[y * stride + x], level);
    };
    for (const pattern of listIndices(this.model.count)) raiseLevel(pattern, 1);
    for (const pattern of this.#matches) raiseLevel(pattern, 2 + this.colorScale.getLevel(pattern));
    const colors = [null, EXCLUDED_COLOR, ...this.colorScale.colors];
    const pixelsByLevel = colors.map(() => []);
    levels.forEach((level, pixel) => {
      if (level) pixelsByLevel[level].push(pixel);
    });
    pixelsByLevel.forEach((pixels, level) => {
      const count = level === 1 ? this.model.count : this.#matches.length;
      const radius = Math.max(1.5, Math.min(4, 60 / Math.sqrt(count)));
      context.fillStyle = colors[level];
      for (const pixel of pixels) {
        context.beginPath();
        context.arc(pixel % stride, Math.floor(pixel / stride), radius, 0, 2 * Math.PI);
        context.fill();
      }
    });
    [this.#image.width, this.#image.height] = [this.#canvas.width, this.#canvas.height];
    this.#image.getContext("2d").drawImage(this.#canvas, 0, 0);
    this.#drawMarks();
  }

  #drawAxes(context) {
    const [xScale, yScale] = this.scales;
    const formatTick = ({ measure: { scale } }, tick) =>
      `${Number((tick * (scale ?? 1)).toPrecision(6))}${scale ? "%" : ""}`;
    const drawTick = (line, text, x, y, alignment) => {
      context.fillStyle = GRID_COLOR;
      context.fillRect(...line);
      [context.fillStyle, context.textAlign] = [MUTED_COLOR, alignment];
      context.fillText(text, x, y);
    };
    for (const tick of yScale.listTicks()) {
      const y = this.#getY(yScale.getFraction(tick));
      drawTick(
        [MARGINS.left, y, this.width, 1],
        formatTick(yScale, tick),
        MARGINS.left - 5,
        y,
        "right",
      );
    }
    for (const tick of xScale.listTicks()) {
      const x = this.#getX(xScale.getFraction(tick));
      drawTick(
        [x, MARGINS.top, 1, this.height],
        formatTick(xScale, tick),
        x,
        this.#getY(0) + 11,
        "center",
      );
    }
    [context.fillStyle, context.textAlign] = [TEXT_COLOR, "center"];
    context.fillText(xScale.measure.name, this.#getX(0.5), this.#getY(0) + 27);
    drawRotatedText(context, yScale.measure.name, 9, this.#getY(0.5), Math.PI / 2);
  }

  /** `box` is [x, y, width, height]. */
  #drawMarks(box) {
    const context = resetCanvas(this.#canvas);
    context.drawImage(this.#image, 0, 0, this.#canvas.clientWidth, this.#canvas.clientHeight);
    [context.strokeStyle, context.lineWidth] = [TEXT_COLOR, 1.5];
    if (box) context.strokeRect(...box);
    if (this.#selected === null) return;
    context.beginPath();
    context.arc(...this.#getPoint(this.#selected), 7, 0, 2 * Math.PI);
    context.stroke();
  }

  /** Of those at one pixel, the one that is drawn on top. */
  #findNearest({ offsetX, offsetY }) {
    let [nearest, minKey] = [null, SNAP_DISTANCE];
    for (const pattern of this.#matches) {
      const [x, y] = this.#getPoint(pattern);
      const distance = Math.abs(Math.round(x) - offsetX) + Math.abs(Math.round(y) - offsetY);
      const key =
        distance <= minKey + 1 ? distance - this.colorScale.getLevel(pattern) / 100 : distance;
      if (key < minKey) [nearest, minKey] = [pattern, key];
    }
    return nearest;
  }

  #addPointerListeners() {
    const canvas = this.#canvas;
    let start = null;
    const getBox = ({ offsetX, offsetY }) => [
      start.offsetX,
      start.offsetY,
      offsetX - start.offsetX,
      offsetY - start.offsetY,
    ];
    canvas.addEventListener("pointerdown", ({ button, pointerId, offsetX, offsetY }) => {
      if (button !== 0) return;
      start = { offsetX, offsetY };
      canvas.setPointerCapture(pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      const pattern = start ? null : this.#findNearest(event);
      showTooltip(pattern === null ? [] : [this.model.describePattern(pattern)], event);
      if (start) this.#drawMarks(getBox(event));
    });
    canvas.addEventListener("pointerup", (event) => {
      if (!start) return;
      const [x, y, width, height] = getBox(event);
      start = null;
      if (Math.hypot(width, height) < MIN_BOX_SIZE) return this.onSelect(this.#findNearest(event));
      const fractions = [
        [x, x + width].map((pixel) => (pixel - MARGINS.left) / this.width),
        [y, y + height].map((pixel) => 1 - (pixel - MARGINS.top) / this.height),
      ];
      const toRange = (scale, axis) => {
        const bounds = fractions[axis].map((fraction) => scale.getValue(fraction));
        return {
          values: scale.measure.values,
          low: Math.min(...bounds),
          high: Math.max(...bounds),
        };
      };
      this.onBox(this.scales.map(toRange));
    });
    canvas.addEventListener("pointercancel", () => {
      start = null;
      this.#drawMarks();
    });
    canvas.addEventListener("pointerleave", () => showTooltip([]));
  }
}
