// The graph: antecedent items lead through a node for each rule to its consequent items.
// Sizes are in pixels.

import { getElement } from "common/dom.js";

const [MAX_PATTERN_COUNT, MAX_ITEM_COUNT] = [15, 40];
const LINE_HEIGHT = 15;
const [LABEL_FRACTION, CHARACTER_WIDTH] = [0.3, 6.5];

export class Graph {
  #svg = getElement("graph");
  #patterns = [];
  #selected = null;

  constructor(model, colorScale, onSelect, onItem) {
    Object.assign(this, { model, colorScale, onSelect, onItem });
    new ResizeObserver(() => this.#draw()).observe(this.#svg.parentElement);
  }

  showPatterns(sortedPatterns) {
    this.#patterns = sortedPatterns.slice(0, MAX_PATTERN_COUNT);
    this.#draw();
  }

  showSelection(pattern) {
    this.#selected = pattern;
    this.#draw();
  }

  /** The nodes keep the table's order. A selected pattern from further down is appended. */
  #draw() {
    const { model } = this;
    const patterns = [...new Set([...this.#patterns, this.#selected])].filter(
      (each) => each !== null,
    );
    const columns = model.sides.map((side) => orderItems(side, patterns));
    const { clientWidth: width, clientHeight } = this.#svg.parentElement;
    const lineCount = Math.max(patterns.length, ...columns.map(({ length }) => length));
    const height = Math.max(clientHeight - 4, LINE_HEIGHT * lineCount);
    const getY = (list, value) => (height * (list.indexOf(value) + 0.5)) / list.length;
    const labelWidth = LABEL_FRACTION * width;
    const nodeX = model.areRules ? width / 2 : width - labelWidth / 2;
    const sideXs = [labelWidth, width - labelWidth];
    const maxSupport = Math.max(...patterns.map((pattern) => model.values.support[pattern]));

    const groups = patterns.map((pattern) => {
      const y = getY(patterns, pattern);
      const edges = columns.flatMap((items, side) => {
        const [x, middle] = [sideXs[side], (sideXs[side] + nodeX) / 2];
        return items
          .filter((item) => model.sides[side].containsIndex(pattern, item))
          .map(
            (item) =>
              `M${nodeX},${y} C${middle},${y} ${middle},${getY(items, item)} ${x},${getY(items, item)}`,
          );
      });
      const r = 3 + 4.5 * Math.sqrt(model.values.support[pattern] / maxSupport);
      const omittedCount = model.sides.reduce(
        (sum, side) => sum + side.getLength(pattern),
        -edges.length,
      );
      const isFaded = this.#selected !== null && this.#selected !== pattern;
      return createSvgElement(
        "g",
        { color: this.colorScale.getColor(pattern), opacity: isFaded ? 0.2 : 1 },
        () => this.onSelect(pattern === this.#selected ? null : pattern),
        model.describePattern(pattern),
        createSvgElement("path", { d: edges.join(" ") }),
        createSvgElement("circle", { cx: nodeX, cy: y, r }),
        createSvgElement(
          "text",
          { x: nodeX + 10, y },
          null,
          null,
          omittedCount ? `+${omittedCount} more` : "",
        ),
      );
    });
    const labels = columns.flatMap((items, side) =>
      items.map((item) => {
        const text = model.getItemLabel(item, true);
        const attributes = {
          x: sideXs[side] + (side ? 5 : -5),
          y: getY(items, item),
          "text-anchor": side ? "start" : "end",
        };
        if (CHARACTER_WIDTH * text.length > labelWidth) {
          Object.assign(attributes, {
            textLength: labelWidth - 8,
            lengthAdjust: "spacingAndGlyphs",
          });
        }
        return createSvgElement(
          "text",
          attributes,
          () => this.onItem(item),
          model.getItemLabel(item),
          text,
        );
      }),
    );
    this.#svg.setAttribute("height", height);
    this.#svg.replaceChildren(...groups, ...labels);
  }
}

/** The most shared items of one side, by the mean rank of their patterns, for few crossings. */
function orderItems(side, patterns) {
  const ranks = new Map();
  patterns.forEach((pattern, rank) => {
    for (const item of side.getList(pattern)) ranks.set(item, [...(ranks.get(item) ?? []), rank]);
  });
  const getMean = (item) => ranks.get(item).reduce((a, b) => a + b) / ranks.get(item).length;
  return [...ranks.keys()]
    .sort((a, b) => ranks.get(b).length - ranks.get(a).length)
    .slice(0, MAX_ITEM_COUNT)
    .sort((a, b) => getMean(a) - getMean(b));
}

function createSvgElement(tag, attributes, onclick = null, title = null, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.onclick = onclick;
  if (title !== null) element.append(createSvgElement("title", {}, null, null, title));
  element.append(...children);
  return element;
}
