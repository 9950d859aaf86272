// Itemsets or rules, decoded from the payloads of patterns.py. A pattern is an index.

import { quoteCsvField } from "common/download.js";
import { getLabel, metadata, readArray, readRaggedArray } from "common/payload.js";
import {
  formatCount,
  formatExpected,
  formatNumber,
  formatPercent,
  withNouns,
} from "common/text.js";

const FLOAT32_DIGITS = 7;
const MIN_P_VALUE = 1e-300;

const formatSupport = (value) =>
  value < 0.01 ? `${Number((100 * value).toPrecision(2))}%` : formatPercent(value);
const withDigits = (digits) => (value) => formatNumber(value, digits);

// The measures that are shown. A percentage has a `scale` of 100.
const MEASURES = {
  length: { name: "Length", title: withNouns`Its items`, format: formatNumber },
  count: {
    name: "Count",
    title: withNouns`The rows with all of its items, or their weight`,
    format: formatNumber,
  },
  support: { name: "Support", title: "That count as a share", format: formatSupport, scale: 100 },
  confidence: {
    name: "Confidence",
    title: "How often “then” holds where “if” does",
    format: formatPercent,
    scale: 100,
  },
  lift: { name: "Lift", title: "1 means that the sides are independent", format: withDigits(2) },
  surprise: {
    name: "Surprise",
    title: "How far above chance it is, in standard deviations",
    format: withDigits(1),
  },
  p_value: {
    name: "p-value",
    title: "Corrected for all patterns that could have been tested",
    format: (value) => (value > MIN_P_VALUE ? value.toPrecision(2) : `<${MIN_P_VALUE}`),
    isAscending: true,
  },
};

export class Model {
  constructor() {
    const { sideNames, measureNames, exactMeasures } = metadata;
    this.metadata = metadata;
    this.count = exactMeasures.count.length;
    this.sides = sideNames.map(() => readRaggedArray(this.count));
    this.areRules = this.sides.length === 2;
    this.noun = this.areRules ? "rule" : "itemset";
    const readFloats = () => new Float32Array(readArray(this.count).slice().buffer);
    this.values = Object.fromEntries(
      measureNames.map((key) => [key, exactMeasures[key] ?? readFloats()]),
    );
    if (!this.areRules) {
      this.values.length = Array.from({ length: this.count }, (_, set) =>
        this.sides[0].getLength(set),
      );
    }
    const shown = Object.entries(MEASURES).filter(([key]) => key in this.values);
    this.measures = Object.fromEntries(
      shown.map(([key, each]) => [key, { ...each, key, values: this.values[key] }]),
    );
  }

  getItemLabel(item, isShort = false) {
    return getLabel(metadata.itemLabels, item, isShort);
  }

  /** Labels with commas are quoted, as in CSV. */
  formatSide(pattern, side, separator = ", ") {
    const items = this.sides[side].getList(pattern);
    return Array.from(items, (item) => quoteCsvField(this.getItemLabel(item))).join(separator);
  }

  formatPattern(pattern) {
    return this.sides.map((_, side) => this.formatSide(pattern, side)).join(" → ");
  }

  describePattern(pattern) {
    const { count, row_count: rowCounts, confidence, lift, expected } = this.values;
    const rows = formatCount((rowCounts ?? count)[pattern], "row");
    const chance = withNouns`where random data with the same numbers of items per row would give ${formatExpected(expected[pattern])}`;
    if (!this.areRules) return `${this.formatPattern(pattern)}: in ${rows}, ${chance}.`;
    const share = `${formatPercent(confidence[pattern])}${rowCounts ? " by weight" : ""}`;
    const [left, right] = [0, 1].map((side) => this.formatSide(pattern, side));
    const base = formatSupport(confidence[pattern] / lift[pattern]);
    return withNouns`Of the rows with ${left}, ${share} also have ${right}, against ${base} of all. That is ${rows}, ${chance}.`;
  }

  /** A header and records, with the columns of `save`. */
  listRecords(patterns) {
    const { sideNames, measureNames, exactMeasures } = metadata;
    const getValue = (key, pattern) =>
      exactMeasures[key]?.[pattern] ??
      Number(this.values[key][pattern].toPrecision(FLOAT32_DIGITS));
    const records = patterns.map((pattern) => [
      ...sideNames.map((_, side) => this.formatSide(pattern, side, ",")),
      ...measureNames.map((key) => getValue(key, pattern)),
    ]);
    return [[...sideNames, ...measureNames], ...records];
  }
}
