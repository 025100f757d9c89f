// The dialog in which a sign is corrected.

/** `onSave` is called with the correction, which is null if it equals the detected reading. */
function openEditor(entry, onSave) {
  const dialog = find("#editor"), form = find("form", dialog), fields = form.elements, lines = find("div", fields.lines);
  const addLine = value => lines.appendChild(
    createElement("input", {value, dir: "auto", ariaLabel: `Line ${lines.children.length + 1}`, placeholder: "not read"}));

  function fillForm(reading) {
    lines.replaceChildren();
    reading.texts.forEach(addLine);
    for (const name of ["kind", "value", "unit", "exit", "distance_m"]) fields[name].value = reading[name] ?? "";
    fields.conditions.value = reading.conditions.map(text => text || "?").join("\n");
    for (const box of fields.arrows) box.checked = reading.arrows.includes(box.value);
    valueInput = [...lines.children].find(input => listNumbers(input.value).join() === fields.value.value && input.value);
  }

  function readForm() {
    const arrows = new FormData(form).getAll("arrows"), value = fields.value.valueAsNumber || null;
    const conditions = fields.conditions.value.split("\n").map(text => text.trim()).filter(Boolean);
    return {
      kind: fields.kind.value || null, value, unit: fields.unit.value || null,
      conditions: conditions.map(text => text === "?" ? "" : text),
      exit: fields.exit.value.trim() || null, distance_m: fields.distance_m.valueAsNumber || null,
      arrows: [...new Set([...entry.reading.arrows.filter(name => arrows.includes(name)), ...arrows])],
      // A detected line keeps its index, which pairs it with its box.
      texts: [...lines.children].map(input => input.value.trim()).filter((text, i) => text || i < entry.reading.texts.length),
    };
  }

  // The value and the line that states it change together, so that neither keeps the misreading.
  let valueInput;
  form.oninput = ({target}) => {
    if (!valueInput) return;
    const numbers = listNumbers(valueInput.value);
    if (target === valueInput) fields.value.value = numbers.length === 1 ? numbers[0] : "";
    if (target === fields.value && target.value) {
      valueInput.value = numbers.length ? valueInput.value.replace(NUMBER_PATTERN, target.value) : target.value;
    }
  };
  fields.kind.onchange = () => {
    if (!/limit|speed/.test(fields.kind.value)) fields.value.value = fields.unit.value = valueInput = "";
  };
  fields.add.onclick = () => addLine("").focus();
  fields.cancel.onclick = () => dialog.close();
  fields.restore.onclick = () => fillForm(entry.reading);
  form.onsubmit = event => {
    event.preventDefault();
    dialog.close();
    const reading = readForm();
    onSave(JSON.stringify(reading) === JSON.stringify(entry.reading) ? null : reading);
  };
  fillForm(getReading(entry));
  find("img", dialog).removeAttribute("src");
  getImageUrls(entry).then(([crop = "data:,"]) => find("img", dialog).src = crop);
  dialog.showModal();
  lines.firstChild?.select();
}
