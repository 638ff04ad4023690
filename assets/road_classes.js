// The table from cover codes to habitat classes. See dashboard/roads/data/class_table.py.
export function render({ model, el }) {
  el.innerHTML = `<table><thead><tr><th>Code</th><th>Land</th><th>Class</th></tr></thead><tbody></table>`;
  const body = el.querySelector("tbody");

  function addRow() {
    const row = body.insertRow();
    const [code, , habitat] = [row.insertCell(), row.insertCell(), row.insertCell()];
    const choice = habitat.appendChild(document.createElement("select"));
    choice.append(Object.assign(new Option("none given", ""), { disabled: true }));
    choice.append(...model.classes.map((name) => new Option(name)));
    choice.onchange = () => model.send_msg([code.textContent, choice.value]);
  }

  // Rows are reused, so that the one being edited keeps the focus.
  function show() {
    while (body.rows.length > model.rows.length) body.deleteRow(-1);
    while (body.rows.length < model.rows.length) addRow();
    model.rows.forEach(([code, share, habitat], index) => {
      const row = body.rows[index];
      row.className = habitat ? "" : "unmapped";
      row.cells[0].textContent = code;
      row.cells[1].textContent = share;
      Object.assign(row.querySelector("select"), { value: habitat, ariaLabel: `Class of code ${code}` });
    });
  }

  model.on("rows", show);
  show();
}
