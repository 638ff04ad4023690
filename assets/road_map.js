// The road map: layers drawn by the server, with panning, hover, handles and drawing tools.
// Positions are metres east and south of the terrain's corner. See dashboard/roads/map_view.py.
const LAYERS = ["land", "areas", "road", "others"];
const PIXELS_BETWEEN_HANDLES = 20;
const LONGEST_WAIT_MS = 400;
const DOUBLE_CLICK_MS = 500;
const PIXELS_OF_A_CLICK = 6;
// Its detail is a share of the road's length to mark, or null.
const ALONG = "ecoleeway-along";
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const TOOLS = {
  move: ["Move road", ""],
  fence: ["Fence", "Click the road at each end of the fence."],
  crossing: ["Crossing", "Click the road where animals get a safe crossing."],
  no_go: ["No-go area", "Click each corner, then the first corner again."],
  study_area: ["Study area", "Outline the animals that the floor counts: click each corner, then the first again."],
  erase: ["Erase", "Click a bend, fence, crossing or area."],
};
const CLICKS_NEEDED = { fence: 2, crossing: 1, erase: 1 };

const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export function render({ model, el }) {
  el.innerHTML = `
    <div class="tools" role="toolbar" aria-label="Map tools"></div>
    <div class="frame" tabindex="0" role="application"
         aria-label="Map. Arrows pan, + and − zoom, Enter uses the tool at the centre.">
      <svg>${LAYERS.map((name) => `<g class="${name}"></g>`).join("")}
        <polyline class="guide"/><polyline class="sketch"/></svg>
      <div class="handles"></div><div class="along" hidden></div>
      <div class="zoom">
        <button aria-label="Zoom in">+</button><button aria-label="Zoom out">−</button>
        <button aria-label="Show the whole map">⤢</button>
      </div>
      <div class="north" role="img" aria-label="North is up">▲<br>N</div>
      <div class="scale"></div><div class="hint" role="status"></div>
      <div class="sight">+</div><div class="tip" hidden></div>
    </div>
    <button class="risk" title="Where a road would kill most, wherever it is drawn">Risk map</button>
    <div class="legend"></div>`;
  const part = (selector) => el.querySelector(selector);
  const frame = part(".frame");
  const view = { centre: [0, 0], zoom: 1, metresPerPixel: 1 };
  let points = [];
  let tool = "move";
  let sketch = [];
  let held = null;
  let boxWhenGrabbed = null;
  let waiting = null;
  let unsent = false;
  let along = null;
  let press = null;
  let pressBefore = null;

  const half = () => [frame.clientWidth / 2, frame.clientHeight / 2];
  const toPixels = (point) =>
    point.map((value, axis) => (value - view.centre[axis]) / view.metresPerPixel + half()[axis]);
  const onTerrain = (point) => point.map((value, axis) => clamp(value, 1, model.extent[axis] - 1));

  function pointerAt(event) {
    // A headline that wraps during a drag moves the map, which must not move the road.
    const box = held === null ? frame.getBoundingClientRect() : boxWhenGrabbed;
    const pixels = [event.clientX - box.left, event.clientY - box.top];
    return pixels.map((value, axis) => view.centre[axis] + (value - half()[axis]) * view.metresPerPixel);
  }

  function showView() {
    if (!frame.clientWidth) return;
    const fit = Math.max(...half().map((pixels, axis) => model.extent[axis] / (2 * pixels - 20)));
    view.metresPerPixel = fit / view.zoom;
    view.centre = onTerrain(view.centre);
    const reach = half().map((pixels) => pixels * view.metresPerPixel);
    const corner = view.centre.map((value, axis) => value - reach[axis]);
    part("svg").setAttribute("viewBox", [...corner, 2 * reach[0], 2 * reach[1]].join(" "));
    part("svg").style.setProperty("--pixel", view.metresPerPixel);
    const most = 120 * view.metresPerPixel;
    const power = 10 ** Math.floor(Math.log10(most));
    const metres = power * [5, 2, 1].find((digit) => digit * power <= most);
    part(".scale").style.width = `${metres / view.metresPerPixel}px`;
    part(".scale").textContent = metres < 1000 ? `${metres} m` : `${metres / 1000} km`;
    showHandles();
    showAlong();
  }

  function showAlong() {
    const marker = part(".along");
    const line = part(".centre-line");
    marker.hidden = !line || !Number.isFinite(along);
    if (marker.hidden) return;
    const { x, y } = line.getPointAtLength(clamp(along, 0, 1) * line.getTotalLength());
    marker.style.translate = toPixels([x, y]).map((pixels) => `${pixels}px`).join(" ");
  }

  function markAlong(event) {
    along = event.detail;
    showAlong();
  }

  function notePress(event) {
    pressBefore = press;
    press = { tool, time: event.timeStamp, pixels: [event.clientX, event.clientY] };
  }

  // A double click on a bend erases that bend, and not also what lies under it.
  const repeatsAnErasure = () =>
    pressBefore?.tool === "erase" &&
    press.time - pressBefore.time < DOUBLE_CLICK_MS &&
    distance(press.pixels, pressBefore.pixels) <= PIXELS_OF_A_CLICK;

  function zoomBy(factor, about = view.centre) {
    const zoom = clamp(view.zoom * factor, 1, 64);
    view.centre = view.centre.map((value, axis) => about[axis] + ((value - about[axis]) * view.zoom) / zoom);
    view.zoom = zoom;
    showView();
  }

  function showAll() {
    Object.assign(view, { centre: model.extent.map((side) => side / 2), zoom: 1 });
    showView();
  }

  // Buttons are reused, so that the one in use keeps the focus and the pointer.
  function showHandles() {
    const box = part(".handles");
    while (box.children.length > points.length) box.lastChild.remove();
    while (box.children.length < points.length) box.append(makeHandle(box.children.length));
    let previous = null;
    points.forEach((point, index) => {
      const button = box.children[index];
      const pixels = toPixels(point);
      const end = { 0: "Start", [points.length - 1]: "End" }[index];
      const inUse = index === held || button.matches(":focus");
      const crowded = previous && distance(pixels, previous) < PIXELS_BETWEEN_HANDLES;
      const outside = pixels.some((value, axis) => value < 0 || value > 2 * half()[axis]);
      button.hidden = !inUse && (outside || (crowded && !end));
      if (!button.hidden) previous = pixels;
      button.className = end ? "handle end" : "handle";
      button.ariaLabel = end ? `${end} of the road` : `Bend ${index}`;
      button.textContent = end ? end[0] : "";
      button.style.translate = `${pixels[0]}px ${pixels[1]}px`;
    });
    part(".guide").setAttribute("points", points.join(" "));
  }

  // The next position goes once the last is drawn, so a drag never outruns the server.
  function send() {
    clearTimeout(waiting);
    waiting = held === null ? null : setTimeout(answered, LONGEST_WAIT_MS);
    unsent = false;
    model.handles = { points: points.map((point) => [...point]), dragging: held !== null };
  }

  function answered() {
    clearTimeout(waiting);
    waiting = null;
    if (unsent) send();
  }

  function editPoints(index, removed, ...added) {
    points.splice(index, removed, ...added.map(onTerrain));
    showHandles();
    if (waiting === null) send();
    else unsent = true;
  }

  function removeBend(index) {
    if (index > 0 && index < points.length - 1) editPoints(index, 1);
  }

  function addBend(point) {
    const detours = points.slice(1).map((next, leg) =>
      distance(points[leg], point) + distance(point, next) - distance(points[leg], next));
    editPoints(detours.indexOf(Math.min(...detours)) + 1, 0, point);
  }

  function makeHandle(index) {
    const button = document.createElement("button");
    button.dataset.tip = "Drag, or use the arrow keys. + adds a bend and Delete removes one.";
    button.onpointerdown = (event) => {
      event.stopPropagation();
      if (repeatsAnErasure()) return;
      if (tool === "erase") return removeBend(index);
      held = index;
      boxWhenGrabbed = frame.getBoundingClientRect();
      part(".tip").hidden = true;
      button.setPointerCapture(event.pointerId);
    };
    button.onpointermove = (event) => held === index && editPoints(index, 1, pointerAt(event));
    button.onlostpointercapture = () => {
      held = null;
      if (unsent || model.handles.dragging) send();
    };
    button.onkeydown = (event) => {
      const step = (event.shiftKey ? 25 : 5) * view.metresPerPixel;
      const neighbour = points[index + 1] ?? points[index - 1];
      const shifted = (by) => points[index].map((value, axis) => value + by(axis));
      if (event.key in ARROWS) editPoints(index, 1, shifted((axis) => step * ARROWS[event.key][axis]));
      else if (["Delete", "Backspace"].includes(event.key)) removeBend(index);
      else if (event.key === "+") addBend(shifted((axis) => (neighbour[axis] - points[index][axis]) / 2));
      else return;
      event.preventDefault();
      event.stopPropagation();
    };
    return button;
  }

  function chooseTool(name) {
    frame.dataset.tool = tool = name;
    for (const button of part(".tools").children) button.ariaPressed = String(button.name === name);
    part(".hint").textContent = TOOLS[name][1];
    showSketch([]);
  }

  function showSketch(corners, pointer = corners.at(-1)) {
    sketch = corners;
    part(".sketch").setAttribute("points", corners.length ? [...corners, pointer].join(" ") : "");
  }

  function useTool(point) {
    const reach = 14 * view.metresPerPixel;
    const closes = sketch.length > 2 && [sketch[0], sketch.at(-1)].some((end) => distance(end, point) < reach);
    // A double click gives one corner, and one end of a fence.
    const repeats = sketch.length && distance(sketch.at(-1), point) <= PIXELS_OF_A_CLICK * view.metresPerPixel;
    if (repeats && !closes) return;
    const corners = closes ? sketch : [...sketch, point];
    if (!closes && corners.length !== CLICKS_NEEDED[tool]) return showSketch(corners);
    model.send_msg({ tool, points: corners, reach });
    chooseTool("move");
  }

  function showTip(event) {
    const tip = part(".tip");
    tip.textContent = event.target.closest("[data-tip]")?.dataset.tip ?? "";
    tip.hidden = !tip.textContent || held !== null;
    const [x, y] = toPixels(pointerAt(event));
    tip.style.left = `${clamp(x - tip.offsetWidth / 2, 0, frame.clientWidth - tip.offsetWidth)}px`;
    tip.style.top = `${y > tip.offsetHeight + 18 ? y - tip.offsetHeight - 18 : y + 22}px`;
  }

  let grab = null;
  frame.addEventListener("pointerdown", notePress, { capture: true });
  frame.onpointerdown = (event) => {
    if (event.target.closest("button") || repeatsAnErasure()) return;
    grab = { point: pointerAt(event), pixels: [event.clientX, event.clientY], panned: false };
    showTip(event);
  };
  frame.onpointermove = (event) => {
    showTip(event);
    showSketch(sketch, pointerAt(event));
    if (!grab || !event.buttons) return;
    grab.panned ||= distance(grab.pixels, [event.clientX, event.clientY]) > PIXELS_OF_A_CLICK;
    if (!grab.panned) return;
    const now = pointerAt(event);
    view.centre = view.centre.map((value, axis) => value + grab.point[axis] - now[axis]);
    showView();
  };
  frame.onpointerup = (event) => {
    if (grab && !grab.panned && tool !== "move") useTool(grab.point);
    grab = null;
  };
  frame.onpointerleave = (event) => (part(".tip").hidden ||= event.pointerType === "mouse");
  frame.ondblclick = (event) => {
    // Either click may have ended a drawing, and so have put the tool back to "move".
    const drew = [pressBefore, press].some((one) => one?.tool !== "move");
    if (!drew && !event.target.closest("button")) addBend(pointerAt(event));
  };
  frame.onwheel = (event) => {
    if (!event.ctrlKey && !frame.matches(":focus-within")) return;
    event.preventDefault();
    zoomBy(Math.exp(-clamp(event.deltaY, -100, 100) / 300), pointerAt(event));
  };
  frame.onkeydown = (event) => {
    if (event.key === "Escape") return chooseTool("move");
    if (event.target !== frame) return;
    if (event.key in ARROWS) {
      const step = (event.shiftKey ? 50 : 10) * view.metresPerPixel;
      view.centre = view.centre.map((value, axis) => value + step * ARROWS[event.key][axis]);
      showView();
    } else if (event.key === "+" || event.key === "-") zoomBy(event.key === "+" ? 2 : 0.5);
    else if (event.key === "Enter" && tool !== "move") useTool([...view.centre]);
    else return;
    event.preventDefault();
  };
  const [zoomIn, zoomOut, whole] = part(".zoom").children;
  zoomIn.onclick = () => zoomBy(2);
  zoomOut.onclick = () => zoomBy(0.5);
  whole.onclick = showAll;

  for (const [name, [label]] of Object.entries(TOOLS)) {
    const button = Object.assign(document.createElement("button"), { name, textContent: label });
    button.onclick = () => chooseTool(name);
    part(".tools").append(button);
  }

  const risk = part(".risk");
  risk.onclick = () => (model.shows_risk = !model.shows_risk);
  const showRisk = () => (risk.ariaPressed = String(model.shows_risk));
  model.on("shows_risk", showRisk);
  showRisk();

  function takeHandles() {
    if (held !== null) return;
    points = model.handles.points.map((point) => [...point]);
    showHandles();
  }

  for (const name of [...LAYERS, "legend"]) {
    const draw = () => (part(`.${name}`).innerHTML = model[name]);
    model.on(name, draw);
    draw();
  }
  model.on("road", answered);
  model.on("road", showAlong);
  addEventListener(ALONG, markAlong);
  model.on("remove", () => removeEventListener(ALONG, markAlong));
  model.on("handles", takeHandles);
  model.on("extent", showAll);
  new ResizeObserver(showView).observe(frame);
  chooseTool("move");
  takeHandles();
  showAll();
}
