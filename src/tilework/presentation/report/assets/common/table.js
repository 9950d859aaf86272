// A sortable table, which adds its records page by page.

import { createButton, createElement, enableArrowNavigation } from "common/dom.js";
import { formatNumber } from "common/text.js";

const INITIAL_RECORD_COUNT = 100;
const PAGE_SIZE = 400;

/**
 * A record is an index. A column has a `name`, an optional `title`, `render(record)`, and if it
 * sorts `getValue(record)`. One with `isText` wraps, and sorts ascending at first.
 */
export class RecordTable {
  #records = [];
  #selectedRecord = null;
  #sortOrder = null;
  #maxRecordCount = INITIAL_RECORD_COUNT;
  sortedRecords = [];

  constructor(id, columns, onSelect, onUpdate = () => {}) {
    Object.assign(this, { columns, onSelect, onUpdate });
    this.headers = columns.map((column) => this.#createHeader(column));
    this.body = createElement("tbody", {});
    this.moreButton = createButton(() => {
      this.#maxRecordCount += PAGE_SIZE;
      this.#renderBody();
    });
    const head = createElement("thead", {}, createElement("tr", {}, ...this.headers));
    const table = createElement("table", { id }, head, this.body);
    this.element = createElement("div", { className: "records" }, table, this.moreButton);
    enableArrowNavigation(this.body, "button");
  }

  setRecords(records) {
    this.#records = records;
    this.#updateOrder();
  }

  /** Without `sign`, a second call reverses the order. */
  sortBy(column, sign) {
    const isSame = this.#sortOrder?.column === column;
    const firstSign = column.isText || column.isAscending ? 1 : -1;
    this.#sortOrder = { column, sign: sign ?? (isSame ? -this.#sortOrder.sign : firstSign) };
    this.columns.forEach((other, index) => {
      const direction = this.#sortOrder.sign > 0 ? "ascending" : "descending";
      this.headers[index].ariaSort = other === column ? direction : null;
    });
    this.#updateOrder();
  }

  /** Mark `record` and scroll to it. One that is a few pages down is rendered first. */
  showSelection(record) {
    this.#selectedRecord = record;
    const rank = this.sortedRecords.indexOf(record);
    if (rank >= this.#maxRecordCount && rank < 5 * PAGE_SIZE) {
      this.#maxRecordCount = rank + INITIAL_RECORD_COUNT;
      this.#renderBody();
    }
    this.#markSelection();
    const [row, panel] = [this.body.rows[rank], this.element.closest(".scroll-panel")];
    if (!row || !panel) return;
    // `scrollIntoView` would also scroll the page, or the notebook around it.
    const [box, bounds] = [row, panel].map((element) => element.getBoundingClientRect());
    const top = bounds.top + this.headers[0].offsetHeight;
    panel.scrollTop += Math.min(box.top - top, Math.max(0, box.bottom - bounds.bottom));
  }

  /** The selected record, or else the first, is the body's only tab stop. */
  #markSelection() {
    const rank = this.sortedRecords.indexOf(this.#selectedRecord);
    [...this.body.rows].forEach((row, index, rows) => {
      row.ariaCurrent = String(index === rank);
      row.querySelector("button").tabIndex = index === (rows[rank] ? rank : 0) ? 0 : -1;
    });
  }

  #createHeader(column) {
    const { name, title = "", getValue, isText } = column;
    const content = getValue ? createButton(() => this.sortBy(column), name) : name;
    return createElement("th", { title, scope: "col", className: isText ? "text" : "" }, content);
  }

  #updateOrder() {
    this.sortedRecords = [...this.#records];
    if (this.#sortOrder) {
      const { column, sign } = this.#sortOrder;
      const keys = [];
      for (const record of this.#records) keys[record] = column.getValue(record);
      const { compare } = new Intl.Collator("en", { numeric: true });
      const compareKeys = column.isText ? compare : (a, b) => (a > b) - (a < b);
      this.sortedRecords.sort((a, b) => sign * compareKeys(keys[a], keys[b]));
    }
    this.#maxRecordCount = INITIAL_RECORD_COUNT;
    this.#renderBody();
    const panel = this.element.closest(".scroll-panel");
    if (panel?.scrollTop > this.element.offsetTop) panel.scrollTop = this.element.offsetTop;
    this.onUpdate();
  }

  #renderBody() {
    const records = this.sortedRecords.slice(0, this.#maxRecordCount);
    this.body.replaceChildren(...records.map((record) => this.#createRow(record)));
    this.moreButton.hidden = records.length === this.sortedRecords.length;
    this.moreButton.textContent = `Show more of the ${formatNumber(this.sortedRecords.length)}`;
    this.#markSelection();
  }

  #createRow(record) {
    const cells = this.columns.map(({ render, isText }, index) => {
      const content = [render(record)].flat();
      const children = index ? content : [createButton(null, ...content)];
      return createElement("td", { className: isText ? "text" : "" }, ...children);
    });
    const onclick = () => this.onSelect(record === this.#selectedRecord ? null : record);
    return createElement("tr", { onclick }, ...cells);
  }
}
