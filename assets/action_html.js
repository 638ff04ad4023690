// HTML from the server, whose controls report back. See dashboard/components/action_html.py.
export function render({ model, el }) {
  const [content, dialog] = ["div", "dialog"].map((name) => document.createElement(name));
  content.className = "content";
  el.append(content, dialog);
  let redrawing = false;
  let pressed = false;
  let due = false;

  function show() {
    const focused = el.getRootNode().activeElement;
    // A redraw would swallow the click on a pressed button, or move the caret in a box.
    due = pressed || (content.contains(focused) && focused.matches("input:not([type=file]), textarea"));
    if (due) return;
    const menu = content.querySelector("details[open]");
    redrawing = true;
    content.innerHTML = model.html;
    redrawing = false;
    // Only a whole page's parser attaches these by itself.
    for (const template of content.querySelectorAll("template[shadowrootmode]")) {
      template.parentNode.attachShadow({ mode: "open" }).append(template.content);
    }
    if (menu) content.querySelector("details")?.setAttribute("open", "");
    const twin = focused?.id && content.querySelector(`#${CSS.escape(focused.id)}`);
    if (twin) twin.focus({ preventScroll: true });
  }

  function act(control, value = "") {
    send(model, { action: control.dataset.action, key: control.dataset.key ?? "", value });
  }

  function sendFile(input) {
    const [file] = input.files;
    if (file.size > Number(input.dataset.mostBytes)) return act(input, null);
    const reader = new FileReader();
    reader.onload = () => act(input, reader.result.split("base64,")[1] ?? "");
    reader.readAsDataURL(file);
    input.value = "";
  }

  const catchUp = () => setTimeout(() => due && show());
  const release = () => {
    pressed = false;
    catchUp();
  };
  content.addEventListener("pointerdown", () => (pressed = true));
  content.addEventListener("focusout", catchUp);
  for (const type of ["pointerup", "pointercancel"]) document.addEventListener(type, release);
  model.on("remove", () => ["pointerup", "pointercancel"].forEach((type) => document.removeEventListener(type, release)));

  el.addEventListener("click", ({ target, detail }) => {
    const button = target.closest("button");
    // The next option moves under the pointer between the clicks of a double click.
    if (detail > 1 && button?.dataset.action === "remove") return;
    if (button?.dataset.action) act(button);
    if (button?.dataset.opens) el.querySelector(button.dataset.opens).click();
    if (button?.dataset.copies) {
      // The clipboard's own API is missing on a room's plain HTTP.
      el.querySelector(button.dataset.copies).select();
      if (document.execCommand("copy")) button.textContent = "Copied";
    }
    if (button && "closes" in button.dataset) dialog.close();
  });
  el.addEventListener("change", ({ target }) => {
    if (redrawing || !target.dataset.action) return;
    if (target.type === "file") sendFile(target);
    else if (target.reportValidity()) act(target, target.value);
  });
  el.addEventListener("submit", ({ target }) => act(target, Object.fromEntries(new FormData(target))));
  const closeMenu = (event) => {
    const menu = content.querySelector("details[open]");
    const keeps = event.type === "click" ? event.composedPath().includes(menu?.firstElementChild) : event.key !== "Escape";
    if (menu && !keeps) menu.open = false;
  };
  for (const type of ["click", "keydown"]) document.addEventListener(type, closeMenu);
  model.on("remove", () => ["click", "keydown"].forEach((type) => document.removeEventListener(type, closeMenu)));

  model.on("msg:custom", (message) => {
    if (message.file) return download(message.file);
    dialog.innerHTML = message.dialog;
    dialog.ariaLabel = dialog.querySelector("h2").textContent;
    if (!dialog.open) dialog.showModal();
    dialog.querySelector("input[autofocus]")?.select();
  });
  model.on("html", show);
  show();
}
