// DOM helpers. Labels enter the page only as text nodes.

const TOOLTIP_GAP = 14; // In pixels.

export const FONT = "11px system-ui, sans-serif";
export const TEXT_COLOR = "#1c2430";
export const MUTED_COLOR = "#5a6574";

export function getElement(id) {
  return document.getElementById(id);
}

export function createElement(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function createButton(onclick, ...children) {
  return createElement("button", { type: "button", onclick }, ...children);
}

export function createMutedText(text) {
  return createElement("span", { className: "muted" }, text);
}

export function createSwatch(color) {
  return createElement("i", { style: `background: ${color}` });
}

/** Make the up and down keys move the focus among the elements that match `selector`. */
export function enableArrowNavigation(container, selector) {
  container.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    const targets = [...container.querySelectorAll(selector)];
    targets[targets.indexOf(document.activeElement) + step]?.focus();
    event.preventDefault();
  });
}

/** Show `lines` beside the pointer and inside the window, or with no lines hide the tooltip. */
export function showTooltip(lines, { clientX, clientY } = {}) {
  const tooltip = getElement("tooltip");
  tooltip.hidden = !lines.length;
  if (tooltip.hidden) return;
  tooltip.textContent = lines.join("\n");
  const getStart = (pixel, size, limit) =>
    pixel + TOOLTIP_GAP + size > limit
      ? Math.max(0, pixel - TOOLTIP_GAP - size)
      : pixel + TOOLTIP_GAP;
  tooltip.style.left = `${getStart(clientX, tooltip.offsetWidth, innerWidth)}px`;
  tooltip.style.top = `${getStart(clientY, tooltip.offsetHeight, innerHeight)}px`;
}

/** Clear the canvas at its current size, and return its context, in CSS pixels. */
export function resetCanvas(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  [context.font, context.textBaseline] = [FONT, "middle"];
  return context;
}

export function drawRotatedText(context, text, x, y, angle, maxWidth) {
  context.save();
  context.translate(x, y);
  context.rotate(-angle);
  context.fillText(text, 0, 0, maxWidth);
  context.restore();
}

/** The RGB channels of "#rrggbb" at `opacity` over white. */
export function parseColor(color, opacity = 1) {
  return [1, 3, 5].map(
    (offset) => 255 + opacity * (Number.parseInt(color.slice(offset, offset + 2), 16) - 255),
  );
}
