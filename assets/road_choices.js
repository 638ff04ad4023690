// The roads that a search or a file offers, as buttons. See dashboard/roads/data/choice_list.py.
export function render({ model, el }) {
  const list = el.appendChild(Object.assign(document.createElement("div"), { className: "choices" }));

  // Buttons are reused, so that one keeps the focus while the search goes on.
  function show() {
    while (list.children.length > model.choices.length) list.lastChild.remove();
    while (list.children.length < model.choices.length) list.append(document.createElement("button"));
    model.choices.forEach(([name, label], index) =>
      Object.assign(list.children[index], {
        textContent: label,
        ariaPressed: String(name === model.current),
        onclick: () => model.send_msg(name),
      }),
    );
  }

  model.on(["choices", "current"], show);
  show();
}
