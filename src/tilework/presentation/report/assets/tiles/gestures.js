// Turns the pointer events of a mouse or of fingers into hover, tap, pan and zoom.

const DRAG_THRESHOLD = { mouse: 4, other: 10 }; // In pixels. A shorter drag is a tap.
const WHEEL_LINES_PER_DOUBLING = 8;
const WHEEL_PIXELS_PER_DOUBLING = 250;

/** Each handler takes a point { clientX, clientY }, except `onPan`, which takes a distance. */
export function listenForGestures(element, { onHover, onLeave, onTap, onPan, onZoom }) {
  const pointers = new Map();
  let dragDistance = 0;
  const measurePointers = () => {
    const [first, second = first] = pointers.values();
    return {
      clientX: (first.clientX + second.clientX) / 2,
      clientY: (first.clientY + second.clientY) / 2,
      spread: Math.hypot(first.clientX - second.clientX, first.clientY - second.clientY) || 1,
    };
  };
  element.addEventListener("pointerdown", (event) => {
    // On a Mac, Control with the main button opens the context menu.
    if (event.button !== 0 || event.ctrlKey) return;
    pointers.set(event.pointerId, event);
    dragDistance = pointers.size > 1 ? Infinity : 0;
    element.setPointerCapture(event.pointerId);
  });
  element.addEventListener("pointermove", (event) => {
    if (!pointers.has(event.pointerId)) return onHover(event);
    const before = measurePointers();
    pointers.set(event.pointerId, event);
    const after = measurePointers();
    const [deltaX, deltaY] = [after.clientX - before.clientX, after.clientY - before.clientY];
    dragDistance += Math.hypot(deltaX, deltaY);
    onPan(deltaX, deltaY);
    if (pointers.size > 1) onZoom(after.spread / before.spread, after);
  });
  element.addEventListener("pointerup", (event) => {
    const threshold = DRAG_THRESHOLD[event.pointerType] ?? DRAG_THRESHOLD.other;
    if (pointers.delete(event.pointerId) && dragDistance < threshold) onTap(event);
  });
  element.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
  // A finger leaves at the end of each tap, whose tooltip stays until a touch elsewhere.
  element.addEventListener("pointerleave", (event) => event.pointerType === "touch" || onLeave());
  document.addEventListener("pointerdown", (event) => event.target === element || onLeave());
  const handleWheel = (event) => {
    event.preventDefault();
    const unit = event.deltaMode ? WHEEL_LINES_PER_DOUBLING : WHEEL_PIXELS_PER_DOUBLING;
    onZoom(2 ** (-event.deltaY / unit), event);
    onHover(event);
  };
  element.addEventListener("wheel", handleWheel, { passive: false });
}
