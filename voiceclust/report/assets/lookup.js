// The form that looks a context up.

const FEATURE_KEY = "f."; // before a feature's name in the address

class LookupForm {
  constructor(forest, view, units) {
    const data = this.data = forest.data, form = byId("context");
    Object.assign(this, { forest, view, units, descent: new Descent(forest, units), controls: new Map() });
    this.treeOf = new Map([...data.names.map((name, tree) => [name, tree]), ...data.absent]);
    for (const name of [...data.names].sort(byName)) byId("unit").add(new Option(name, name));
    for (const [name] of data.absent) byId("unit").add(new Option(`${name} (no units)`, name));
    this.fields = data.fields.filter(field => field.isAsked || field.isMain);
    for (const field of this.fields) {
      const control = this.control(field);
      element("label", { title: field.name }, element("span", {}, field.title), control);
      this.controls.set(field.name, control);
    }
    form.oninput = () => this.update();
    form.onsubmit = event => event.preventDefault();
    byId("clear").onclick = () => this.fill(new URLSearchParams());
    byId("more-fields").ontoggle = () => this.showGiven();
    byId("raw").addEventListener("change", () => this.update());
  }

  control({ name, values, meanings, implied }) {
    if (!values) return element("input", { name, type: "number", step: "any" });
    const options = (implied?.by === name ? this.data.phones : values).map(value => {
      const meaning = meanings[values.indexOf(value)];
      return new Option(meaning ? `${value}: ${meaning}` : value, value);
    });
    return element("select", { name }, new Option("not given", ""), ...options.sort((a, b) => byName(a.value, b.value)));
  }

  save(place) {
    place.set("unit", byId("unit").value);
    for (const [name, control] of this.controls) place.set(FEATURE_KEY + name, control.value);
  }

  restore(place) {
    pick(byId("unit"), place.get("unit"), this.data.names[this.view.firstTree]);
    this.fill(place);
  }

  fill(place) {
    for (const { name, isMain } of this.fields) {
      const control = this.controls.get(name);
      control.value = place.get(FEATURE_KEY + name) ?? "";
      if (control.selectedIndex < 0) control.value = "";
      byId(isMain ? "main-fields" : "other-fields").append(control.parentElement);
    }
    this.showGiven();
    this.update();
  }

  show(control) {
    if (control.closest("#other-fields")) byId("main-fields").append(control.parentElement);
  }

  // No value may count from inside the closed "All features".
  showGiven() {
    if (!byId("more-fields").open) for (const control of this.controls.values()) if (control.value) this.show(control);
  }

  given(name) { return this.controls.get(name)?.value ?? ""; }

  // The code that a neighbour's name implies for a field, or -1.
  impliedCode({ implied }) { return implied?.codes[this.data.phones.indexOf(this.given(implied.by))] ?? -1; }

  cell(field) {
    const given = this.given(field.name);
    if (!field.values) return given ? Number(given) : NaN;
    const code = given && field.implied?.by !== field.name ? field.values.indexOf(given) : this.impliedCode(field);
    return code < 0 ? NaN : code;
  }

  // Marks the field that would answer an open question. A neighbour's name answers for all its distinctive features.
  markNeeded(node) {
    const { name, implied } = this.data.fields[this.data.column[node]];
    const asksName = this.controls.has(implied?.by) && !this.given(implied.by) && !this.given(name);
    const control = this.controls.get(asksName ? implied.by : name);
    control.parentElement.classList.add("needed");
    if (control !== document.activeElement) this.show(control);
    return control.value ? "Training never saw the marked field's value." : "The marked field would answer it.";
  }

  notes(name, { stop, node, shares }) {
    const { data, forest } = this, type = data.names[forest.tree[stop]], notes = [];
    if (name !== type) notes.push(`“${name}” has no units; these are of “${type}”, the most similar.`);
    for (const field of this.fields) {
      const implied = this.impliedCode(field);
      if (implied >= 0 && implied !== this.cell(field)) notes.push(`“${field.title}” overrides what that phone's name implies.`);
    }
    document.querySelector(".needed")?.classList.remove("needed");
    if (shares) notes.push(`The first question left open: ${this.view.words(stop)} ${this.markNeeded(stop)}`);
    if (node !== stop) notes.push(`Backed up by ${counted(forest.depth[stop] - forest.depth[node], "question")}, to have enough units.`);
    return notes;
  }

  update() {
    const { data, forest, view, descent } = this, name = byId("unit").value, cells = data.fields.map(field => this.cell(field));
    const found = descent.lookUp(this.treeOf.get(name), cells), { node, shares } = found;
    const isOpen = question => descent.isOpen(question, cells);
    let end = node, outcome = forest.isLeaf(node) && `Reached ${forest.entry(node).words}.`;
    if (shares) {
      // The path is that of the largest share, as far as the last question that the context answered.
      const [largest, share] = [...shares].reduce((best, one) => one[1] > best[1] ? one : best);
      for (end = largest; forest.parent[end] >= 0 && isOpen(forest.parent[end]);) end = forest.parent[end];
      outcome = `The mean of ${counted(shares.size, "leaf", "leaves")}, of which ${forest.entry(largest).words} has the largest share, ${formatted(100 * share)}%.`;
    }
    const reveal = element("button", { type: "button", className: "jump", onclick: () => view.jumpTo(node) }, "Show in the tree");
    byId("answer").replaceChildren(
      element(
        "div", {}, element("h4", {}, "Path", reveal), view.path(end, isOpen), outcome && element("p", { id: "outcome" }, outcome),
        ...this.notes(name, found).map(note => element("p", { className: "notice" }, note)),
      ),
      element("div", {}, ...this.units.table("Candidates", "cost", found.candidates)),
    );
  }
}
