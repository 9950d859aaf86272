// The filters: items, minimum values, and a box in the scatter plot.

import { listIndices } from "common/arrays.js";
import { createElement, getElement } from "common/dom.js";
import { foldText } from "common/text.js";

const THRESHOLD_KEYS = ["length", "support", "confidence", "lift", "surprise"];

export class Filters {
  #ranges = []; // Each is { values, low, high }.

  constructor(model, onChange) {
    Object.assign(this, { model, onChange });
    this.itemTexts = listIndices(model.metadata.itemCount).map((item) =>
      foldText(model.getItemLabel(item)),
    );
    this.thresholds = THRESHOLD_KEYS.filter((key) => key in model.measures).map((key) => {
      const measure = model.measures[key];
      const input = createElement("input", { type: "number", step: "any" });
      const caption = `${measure.name}${measure.scale ? " %" : ""} ≥ `;
      getElement("thresholds").append(createElement("label", {}, caption, input));
      return { measure, input };
    });
    getElement("filters").addEventListener("input", onChange);
    getElement("clear").onclick = () => {
      for (const field of getElement("filters").querySelectorAll("input, select")) field.value = "";
      this.setRanges([]);
    };
  }

  setRanges(ranges) {
    this.#ranges = ranges;
    this.onChange();
  }

  /** Add the item to the query, in quotes, which match only a whole label. */
  addItem(item) {
    const search = getElement("search");
    const term = `"${this.model.getItemLabel(item).replaceAll('"', '""')}"`;
    if (!search.value.includes(term)) search.value += (search.value.trim() && ", ") + term;
    getElement("side").value = "";
    this.onChange();
  }

  findMatches() {
    const { model } = this;
    const minimums = this.thresholds
      .filter(({ input }) => input.value !== "")
      // Most values are float32, in which 0.7 is below 0.7.
      .map(({ measure, input }) => ({
        values: measure.values,
        low: Math.fround(input.value / (measure.scale ?? 1)),
        high: Infinity,
      }));
    const ranges = [...this.#ranges, ...minimums];
    const side = getElement("side").value;
    const sides = side ? [model.sides[side]] : model.sides;
    const masks = this.#parseQuery();
    const hasMatch = (pattern, mask) =>
      sides.some((lists) => lists.getList(pattern).some((item) => mask[item]));
    return listIndices(model.count).filter(
      (pattern) =>
        ranges.every(
          ({ values, low, high }) => values[pattern] >= low && values[pattern] <= high,
        ) && masks.every((mask) => hasMatch(pattern, mask)),
    );
  }

  /** For each term, whether each item matches it. */
  #parseQuery() {
    const terms = getElement("search").value.matchAll(/"((?:[^"]|"")*)"|[^,"\s][^,]*/g);
    return Array.from(terms, ([term, quoted]) => {
      if (quoted === undefined)
        return this.itemTexts.map((text) => text.includes(foldText(term.trim())));
      return this.itemTexts.map(
        (_, item) => this.model.getItemLabel(item) === quoted.replaceAll('""', '"'),
      );
    });
  }
}
