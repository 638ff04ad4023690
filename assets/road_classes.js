// The table from cover codes to habitat classes and densities. See dashboard/roads/data/class_table.py.
export function render({ model, el }) {
  el.innerHTML = `<table><thead><tr><th>Code, land</th><th>Class</th><th></th></tr></thead><tbody></table>`;
  const body = el.querySelector("tbody");

  function addRow() {
    const row = body.insertRow();
    row.innerHTML = `<td><span></span><small></small><td><select></select><td><input type="number" min="0" step="any">`;
    const [code, choice, density] = ["span", "select", "input"].map((name) => row.querySelector(name));
    choice.append(Object.assign(new Option("none given", ""), { disabled: true }));
    choice.append(...model.classes.map((name) => new Option(name)));
    choice.onchange = () => model.send_msg({ code: code.textContent, habitat: choice.value });
    density.onchange = () => {
      if (density.value && density.checkValidity()) model.send_msg({ code: code.textContent, density: density.valueAsNumber });
      else density.value = density.defaultValue;
    };
  }

  // Rows are reused, so that the one being edited keeps the focus.
  function show() {
    el.querySelector("th:last-child").textContent = `${model.species} per km²`;
    while (body.rows.length > model.rows.length) body.deleteRow(-1);
    while (body.rows.length < model.rows.length) addRow();
    model.rows.forEach(([code, share, habitat, density], index) => {
      const row = body.rows[index];
      row.className = habitat ? "" : "unmapped";
      row.querySelector("span").textContent = code;
      row.querySelector("small").textContent = share;
      Object.assign(row.querySelector("select"), { value: habitat, ariaLabel: `Class of code ${code}` });
      const box = row.querySelector("input");
      Object.assign(box, { hidden: !density, disabled: model.is_fixed, ariaLabel: `Density of code ${code}` });
      // What is being typed stays, when an edit of another row comes back.
      if (box.defaultValue !== density || !box.matches(":focus")) box.value = box.defaultValue = density;
    });
  }

  model.on(["rows", "species", "is_fixed"], show);
  show();
}
