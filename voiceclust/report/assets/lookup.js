// The form that looks a context up. Its descent is that of units/lookup.py, and the tests compare the two.

const NEIGHBOUR = /^(pp?|nn?)\.name$/;

class LookupForm {
  constructor(forest, view, units) {
    const data = this.data = forest.data, form = byId("context");
    Object.assign(this, { forest, view, units, controls: new Map() });
    this.choices = [...data.names.map((name, tree) => [name, tree]), ...data.absent];
    this.choices.forEach(([name], at) => byId("unit").add(new Option(at < data.names.length ? name : `${name} (no units)`, at)));
    byId("unit").value = byId("trees").value;
    for (const field of data.fields.filter(one => one.isAsked || NEIGHBOUR.test(one.name))) {
      const control = this.control(field), label = element("label", { title: field.name }, element("span", {}, field.title), control);
      this.controls.set(field.name, control);
      byId(NEIGHBOUR.test(field.name) ? "main-fields" : "other-fields").append(label);
    }
    form.oninput = () => this.update();
    form.onsubmit = event => event.preventDefault();
    byId("raw").addEventListener("change", () => this.update());
    this.update();
  }

  control({ name, values, meanings }) {
    if (!values) return element("input", { name, type: "number", step: "any" });
    const options = values.map((value, at) => new Option(meanings[at] ? `${value}: ${meanings[at]}` : value, value));
    const unseen = NEIGHBOUR.test(name) ? this.data.phones.filter(phone => !values.includes(phone)) : [];
    return element("select", { name }, new Option("not given", ""), ...options, ...unseen.map(phone => new Option(phone, phone)));
  }

  given(name) { return this.controls.get(name)?.value || null; }

  // A value as given or, failing that, as the neighbour's name implies.
  valueOf({ name, values }) {
    const given = this.given(name), [, place, last] = name.match(/^(.*)\.(name|ph_[^.]*)$/) ?? [];
    if (!place || (given !== null && (last !== "name" || values.includes(given)))) return given;
    return this.data.implied[last]?.[this.data.phones.indexOf(this.given(`${place}.name`))] ?? null;
  }

  descend(node) {
    const { fields, column, operand, firstChild } = this.data;
    while (!this.forest.isLeaf(node)) {
      const field = fields[column[node]], value = field.values ? this.valueOf(field) : this.given(field.name);
      if (value === null || (field.values && !field.values.includes(value))) break;
      const isYes = field.values ? value === field.values[operand[node]] : Number(value) < operand[node];
      node = firstChild[node] + (isYes ? 0 : 1);
    }
    return node;
  }

  update() {
    const { data, forest, view } = this, [name, tree] = this.choices[byId("unit").value];
    const stop = this.descend(data.roots[tree]), node = data.answering[stop], notes = [];
    if (name !== data.names[tree]) notes.push(`“${name}” has no units; these are of “${data.names[tree]}”, the most similar.`);
    document.querySelector(".needed")?.classList.remove("needed");
    if (!forest.isLeaf(stop)) {
      // A neighbour's name answers for all its distinctive features.
      const feature = data.fields[data.column[stop]].name, neighbour = feature.replace(/\.ph_[^.]*$/, ".name");
      const asksName = this.controls.has(neighbour) && !this.given(neighbour) && !this.given(feature);
      const label = this.controls.get(asksName ? neighbour : feature).parentElement;
      label.classList.add("needed");
      if (label.parentElement !== byId("main-fields")) byId("main-fields").append(label);
      const cause = label.control.value ? "Training never saw the marked field's value" : "Fill in the marked field to go on";
      notes.push(`Stopped at: ${view.words(stop)} ${cause}.`);
    }
    if (node !== stop) notes.push(`Backed up by ${counted(forest.depth[stop] - forest.depth[node], "question")}, to have enough units.`);
    const reveal = element("button", { onclick: () => { view.select(node); byId("explorer").scrollIntoView(); } }, "Show in the tree");
    byId("answer").replaceChildren(
      element(
        "div", {}, element("h4", {}, "Path", reveal), view.path(node),
        forest.isLeaf(node) && element("p", {}, `Reached ${forest.entry(node).words}.`),
        ...notes.map(note => element("p", { className: "notice" }, note)),
      ),
      element("div", {}, ...this.units.table("Candidates", "cost", this.units.candidates(stop))),
    );
  }
}
