// A labelled slider with a box for an exact value. See dashboard/components/levers.py.
const MILLISECONDS_BETWEEN_UPDATES = 180;
const MILLISECONDS_OF_A_CLICK = 300;

export function render({ model, el }) {
  el.innerHTML = `
    <div class="parts">
      <label for="box"><b></b> <span class="unit"></span></label>
      <button class="why" type="button" aria-expanded="false">?</button>
      <input id="box" type="text" inputmode="decimal" autocomplete="off">
      <div class="track"><span class="baseline"></span><input type="range"></div>
      <p class="note"></p>
      <p class="help" hidden></p>
      <p class="problem" role="alert"></p>
    </div>`;
  const [box, slider] = el.querySelectorAll("input");
  const part = (selector) => el.querySelector(selector);
  const tidy = (value) => String(Number(value.toPrecision(8)));
  let timer = null;
  let dragging = false;

  function show() {
    part("b").textContent = model.label;
    part(".unit").textContent = model.unit;
    part(".help").textContent = part(".why").title = model.help;
    part(".why").hidden = !model.help;
    part(".why").ariaLabel = `About ${model.label}`;
    slider.ariaLabel = box.ariaLabel = model.label;
    slider.disabled = box.disabled = model.disabled;
    if (dragging) return;
    const start = Math.min(model.start, model.value);
    const end = Math.max(model.end, model.value);
    Object.assign(slider, { min: start, max: end, step: model.step });
    slider.value = model.value;
    box.value = tidy(model.value);
    part(".problem").textContent = "";
    const place = (model.baseline - start) / (end - start);
    const moved = model.baseline !== null && model.baseline !== model.value;
    part(".baseline").hidden = !(moved && place >= 0 && place <= 1);
    part(".baseline").style.setProperty("--place", place);
  }

  function send() {
    clearTimeout(timer);
    timer = null;
    model.value = Number(slider.value);
  }

  slider.addEventListener("input", () => {
    dragging = true;
    box.value = tidy(Number(slider.value));
    timer ??= setTimeout(send, MILLISECONDS_BETWEEN_UPDATES);
  });
  slider.addEventListener("change", () => {
    dragging = false;
    send();
    show();
  });
  box.addEventListener("change", () => {
    const text = box.value.trim();
    const value = text === "" ? NaN : Number(text.replace(",", "."));
    let problem = "";
    if (!Number.isFinite(value)) problem = "Type a number.";
    else if (/^-?[1-9]\d{0,2},\d{3}$/.test(text)) problem = "Leave out the comma, or use a point.";
    else if (model.whole && !Number.isInteger(value)) problem = "Type a whole number.";
    else if (model.low !== null && value < model.low) problem = `The least is ${model.low}.`;
    else if (model.high !== null && value > model.high) problem = `The most is ${model.high}.`;
    part(".problem").textContent = problem;
    if (!problem) model.value = value;
  });
  part(".why").addEventListener("click", () => {
    part(".help").hidden = !part(".help").hidden;
    part(".why").ariaExpanded = String(!part(".help").hidden);
  });
  // A refused value never took effect, so it goes once the visitor turns to something else.
  const turnAway = (event) => {
    if (!part(".problem").textContent || event.composedPath().includes(el)) return;
    setTimeout(show, MILLISECONDS_OF_A_CLICK); // Or what is being pressed would move away.
  };
  for (const type of ["pointerdown", "keydown"]) document.addEventListener(type, turnAway);
  model.on("remove", () => ["pointerdown", "keydown"].forEach((type) => document.removeEventListener(type, turnAway)));
  box.addEventListener("input", () => (part(".problem").textContent = ""));
  const showNote = () => (part(".note").textContent = model.note);
  model.on("note", showNote);
  showNote();
  model.on(["value", "start", "end", "step", "label", "unit", "help", "baseline", "disabled"], show);
  show();
}
