// Maps the elements of one axis (rows or items) to pixels, under zoom and pan.

import { accumulateInPlace, findPartitionPoint } from "common/arrays.js";

const MAX_CELL_SIZE = 26; // In pixels.
const FIT_FRACTION = 0.85; // The fraction of the viewport that a range fills after zooming to it.
const [MIN_VISIBLE_SIZE, LEGIBLE_SIZE] = [3, 12];
const MAX_SPREAD = 4; // The length of a range that is not scattered, over its count of indices.
const ZOOM_STEPS = 256;

/** Zooming widens each element up to MAX_CELL_SIZE, so at full zoom none is squeezed. */
export class Axis {
  #bins = null;
  zoom = 1;

  /** `widthRuns` are [element count, relative width]. The width is 1 unless it is squeezed. */
  constructor(widthRuns) {
    this.count = widthRuns.reduce((sum, [count]) => sum + count, 0);
    // The distinct widths, descending. `baseSizes`, `sizes` and `prefixCounts` are parallel to it.
    this.widths = [...new Set([1, ...widthRuns.map(([, width]) => width)])].sort((a, b) => b - a);
    // For each width and each index, the number of earlier elements with that width.
    this.prefixCounts = this.widths.map(() => new Int32Array(this.count + 1));
    let start = 1;
    for (const [count, width] of widthRuns) {
      this.prefixCounts[this.widths.indexOf(width)].fill(1, start, start + count);
      start += count;
    }
    this.prefixCounts.forEach(accumulateInPlace);
    this.isSqueezed = this.widths.length > 1;
    this.offset = 0;
  }

  /** Compute the element sizes in pixels: `baseSizes` at zoom 1, and `sizes` at `zoom`. */
  setViewport(pixelCount, zoom = this.zoom) {
    this.pixelCount = pixelCount;
    const unit = pixelCount / (this.#sumSizesBefore(this.count, this.widths) || 1);
    this.baseSizes = this.widths.map((width) => width * unit);
    this.maxZoom = Math.max(1, MAX_CELL_SIZE / this.baseSizes.at(-1));
    this.zoom = Math.min(this.maxZoom, Math.max(1, zoom));
    this.sizes = this.baseSizes.map((size) =>
      Math.min(size * this.zoom, Math.max(size, MAX_CELL_SIZE)),
    );
    this.unsqueezedSize = this.sizes[0];
    this.panBy(0);
  }

  /** Zoom with `pixel` as the fixed point. */
  zoomAt(pixel, factor) {
    const index = this.findIndexAt(pixel);
    const fraction = (pixel - this.getStart(index)) / (this.getSize(index) || 1);
    this.setViewport(this.pixelCount, this.zoom * factor);
    this.panBy(pixel - this.getStart(index) - fraction * this.getSize(index));
  }

  panBy(distance) {
    const length = this.getStart(this.count) - this.offset;
    this.offset = Math.min(0, Math.max(this.offset + distance, this.pixelCount - length));
    this.#bins = null;
  }

  /**
   * Zoom to the sorted `indices`. If they are too scattered for that to enlarge them, zoom until
   * labels are legible, at the range that has most of them.
   */
  zoomToIndices(indices) {
    let [first, last] = [indices[0], indices.at(-1)];
    const windowLength = Math.floor((FIT_FRACTION * this.pixelCount) / LEGIBLE_SIZE);
    const isScattered = last - first >= Math.max(windowLength, MAX_SPREAD * indices.length);
    this.#zoomToRange(first, last);
    if (isScattered && this.getSize(indices[indices.length >> 1]) < MIN_VISIBLE_SIZE) {
      [first, last] = findDensestRange(indices, windowLength);
      const start = Math.max(
        0,
        Math.min((first + last - windowLength) >> 1, this.count - 1 - windowLength),
      );
      this.#zoomToRange(start, start + windowLength);
    }
  }

  /** By bisection, since the sizes are not proportional to the zoom. */
  #zoomToRange(first, last) {
    const setStep = (step) =>
      this.setViewport(this.pixelCount, this.maxZoom ** (step / ZOOM_STEPS));
    const isTooLarge = (step) => {
      setStep(step + 1);
      return this.getStart(last + 1) - this.getStart(first) > FIT_FRACTION * this.pixelCount;
    };
    setStep(findPartitionPoint(ZOOM_STEPS, isTooLarge));
    this.panBy((this.pixelCount - this.getStart(first) - this.getStart(last + 1)) / 2);
  }

  scrollIntoView(index) {
    const [start, end] = [this.getStart(index), this.getStart(index + 1)];
    this.panBy(Math.max(0, -start) + Math.min(0, this.pixelCount - end));
  }

  getStart(index) {
    return this.offset + this.#sumSizesBefore(index, this.sizes);
  }

  getSize(index) {
    return this.getStart(Math.min(index + 1, this.count)) - this.getStart(index);
  }

  getCenter(index) {
    return this.getStart(index) + this.getSize(index) / 2;
  }

  #sumSizesBefore(index, sizes) {
    return sizes.reduce((sum, size, rank) => sum + size * this.prefixCounts[rank][index], 0);
  }

  /** Whether the element is still squeezed at the current zoom. */
  isSqueezedAt(index) {
    return this.getSize(index) < 0.99 * Math.min(this.unsqueezedSize, MAX_CELL_SIZE);
  }

  findIndexAt(pixel) {
    return findPartitionPoint(this.count - 1, (index) => this.getStart(index + 1) > pixel);
  }

  /** One past the index of the last visible element. */
  findVisibleEnd() {
    return this.findIndexAt(this.pixelCount - 1e-6) + 1;
  }

  /** The elements that are drawn within `radius` pixels of `pixel`, as [start, end]. */
  findRangeAt(pixel, radius) {
    const { starts, byPixel } = this.getBins();
    const getBin = (value) =>
      byPixel[Math.max(0, Math.min(this.pixelCount - 1, Math.floor(value)))];
    const index = starts[getBin(pixel)];
    if (this.getSize(index) >= MIN_VISIBLE_SIZE) return [index, index + 1];
    return [starts[getBin(pixel - radius)], starts[getBin(pixel + radius) + 1]];
  }

  getBins() {
    this.#bins ??= this.#computeBins();
    return this.#bins;
  }

  /**
   * Group the visible elements into bins of at least one pixel. `starts` has each bin's first
   * element, and then the end. `byElement` is -1 outside the viewport.
   */
  #computeBins() {
    const starts = [];
    const byPixel = new Int32Array(this.pixelCount);
    for (let pixel = 0; pixel < this.pixelCount; pixel++) {
      let index = this.findIndexAt(pixel + 0.5);
      if (this.getSize(index) < 1) {
        // An element of at least one pixel never shares its bin.
        const isAfterWide = starts.length && this.getSize(starts.at(-1)) >= 1;
        index = isAfterWide ? starts.at(-1) + 1 : this.findIndexAt(pixel);
      }
      if (index !== starts.at(-1)) starts.push(index);
      byPixel[pixel] = starts.length - 1;
    }
    const count = starts.length;
    starts.push(Math.min(this.count, this.findVisibleEnd()));
    const byElement = new Int32Array(this.count).fill(-1);
    for (let bin = 0; bin < count; bin++) byElement.fill(bin, starts[bin], starts[bin + 1]);
    const countElements = (bin) => starts[bin + 1] - starts[bin] || 1;
    return { count, starts, byPixel, byElement, countElements };
  }
}

/** [first, last] of the most `indices` that lie within `length` of each other. */
function findDensestRange(indices, length) {
  let best = [0, 0];
  for (let first = 0, last = 0; last < indices.length; last++) {
    while (indices[last] - indices[first] > length) first++;
    if (last - first > best[1] - best[0]) best = [first, last];
  }
  return best.map((rank) => indices[rank]);
}
