// Maps a measure's values to fractions from 0 to 1, and to colors.

import { listIndices } from "common/arrays.js";
import { parseColor } from "common/dom.js";

const COLOR_COUNT = 32;
const MAX_TICK_COUNT = 7;

export class Scale {
  constructor(measure, isLogarithmic) {
    Object.assign(this, { measure, isLogarithmic });
    [this.transform, this.restore] = isLogarithmic ? [Math.log, Math.exp] : [Number, Number];
    const { values } = measure;
    this.min = values.reduce((a, b) => Math.min(a, b), values[0] ?? 1);
    this.max = values.reduce((a, b) => Math.max(a, b), values[0] ?? 1);
    const [start, end] = [this.min, this.max].map(this.transform);
    const padding = 0.03 * (end - start) || 0.1;
    [this.start, this.length] = [start - padding, end - start + 2 * padding];
  }

  getFraction(value) {
    return (this.transform(value) - this.start) / this.length;
  }

  getValue(fraction) {
    return this.restore(this.start + fraction * this.length);
  }

  /** Round values: 1, 2 and 5 times the powers of ten, or multiples of one of those. */
  listTicks() {
    const [low, high] = [this.getValue(0), this.getValue(1)];
    const steps = listIndices(90).map(
      (index) => [1, 2, 5][index % 3] * 10 ** (Math.floor(index / 3) - 15),
    );
    if (this.isLogarithmic && high > 8 * low) {
      const ticks = steps.filter((step) => step >= low && step <= high);
      return ticks.filter((_, index) => ticks.length <= MAX_TICK_COUNT + 2 || index % 3 === 0);
    }
    const step = steps.find((each) => each * MAX_TICK_COUNT >= high - low);
    const ticks = listIndices(MAX_TICK_COUNT + 1).map(
      (index) => step * (Math.ceil(low / step) + index),
    );
    return ticks.filter((tick) => tick <= (this.measure.scale ? Math.min(high, 1.0001) : high));
  }
}

export class ColorScale extends Scale {
  constructor(measure, isLogarithmic, stops) {
    super(measure, isLogarithmic);
    const channels = stops.map((stop) => parseColor(stop));
    this.colors = listIndices(COLOR_COUNT).map((index) => {
      const position = (index / COLOR_COUNT) * (stops.length - 1);
      const [from, to] = channels.slice(Math.floor(position));
      return `rgb(${from.map((channel, rank) => Math.round(channel + (position % 1) * (to[rank] - channel)))})`;
    });
  }

  getLevel(pattern) {
    return Math.floor(COLOR_COUNT * this.getFraction(this.measure.values[pattern]));
  }

  getColor(pattern) {
    return this.colors[this.getLevel(pattern)];
  }
}
