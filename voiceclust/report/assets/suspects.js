// The section that lists the suspect units and the bans in force.

const SUSPECTS_AT_ONCE = 200;

class Suspects {
  constructor(forest, view, units) {
    const data = this.data = forest.data, { ticks } = units;
    Object.assign(this, { forest, view, units, ticks, limit: SUSPECTS_AT_ONCE, listed: new Set(data.suspects) });
    for (const name of [...data.names].sort(byName)) byId("suspect-type").add(new Option(name, name));
    byId("recording").oninput = byId("suspect-type").oninput = () => {
      // A list that shrank would shorten the page, and move it under the reader.
      byId("suspect-list").style.minHeight = `${byId("suspect-list").offsetHeight}px`;
      this.draw();
    };
    byId("more-suspects").onclick = () => { this.limit = Infinity; this.draw(); };
    byId("tick-all").onclick = () => ticks.set(this.matching(), true);
    byId("tick-none").onclick = () => ticks.set(this.matching(), false);
    byId("save-bans").onclick = () => ticks.download(
      byId("save-bans").dataset.file, item => ticks.isInForce(item) ? "banned earlier" : `${this.type(item)} ${this.file(item)}`.trim(),
    );
    byId("to-suspects").onclick = () => this.jumpTo("");
    byId("bans").ontoggle = () => byId("ban-rows").replaceChildren(...ticks.bans.map(item => units.row({ unit: item })));
    units.listSuspects = tree => this.jumpTo(data.names[tree]);
    units.onTick = () => this.listTicked() ? this.draw() : this.count();
    this.listTicked();
  }

  save(place) {
    place.set("recording", byId("recording").value);
    place.set("type", byId("suspect-type").value);
  }

  restore(place) {
    byId("recording").value = place.get("recording") ?? "";
    pick(byId("suspect-type"), place.get("type"));
    this.draw();
  }

  // Adds the units that were ticked in other tables, and says whether there were any.
  listTicked() {
    const { size } = this.listed;
    for (const item of this.ticks.ticked) if (!this.ticks.isInForce(item)) this.listed.add(item);
    return this.listed.size > size;
  }

  jumpTo(type) {
    byId("recording").value = "";
    byId("suspect-type").value = type;
    this.draw();
    byId("suspects").scrollIntoView();
    byId("suspects").focus({ preventScroll: true });
  }

  type(unit) { return this.data.names[this.forest.tree[this.data.leaf[unit]]]; }
  file(unit) { return this.data.files[this.data.utterance[unit]] ?? ""; }

  matching() {
    const wanted = searchable(byId("recording").value), type = byId("suspect-type").value;
    const isOfRecording = unit => searchable(`${this.units.recording(unit)}\n${this.file(unit)}`).includes(wanted);
    return [...this.listed].filter(unit => (!type || this.type(unit) === type) && isOfRecording(unit));
  }

  draw() {
    const { leaf, distances } = this.data, matching = this.matching();
    byId("suspect-rows").replaceChildren(...matching.slice(0, this.limit).map(unit => {
      const row = this.units.row({ unit, cost: distances[unit] });
      const type = element("button", { className: "link jump", title: "Show its leaf", onclick: () => this.view.jumpTo(leaf[unit]) }, this.type(unit));
      row.append(element("td", {}, type), element("td", { className: "file" }, this.file(unit)));
      return row;
    }));
    Object.assign(byId("more-suspects"), { hidden: matching.length <= this.limit, textContent: `Show all ${formatted(matching.length)}` });
    this.count();
  }

  count() {
    const { bans, ticked } = this.ticks, keptBans = bans.filter(item => ticked.has(item)).length;
    const found = `${formatted(this.matching().length)} of ${counted(this.listed.size, "unit")}`;
    const earlier = bans.length ? `, with ${counted(keptBans, "earlier ban")}` : "";
    byId("suspect-count").value = `${found}; ${formatted(ticked.size - keptBans)} ticked in all${earlier}`;
    byId("save-bans").disabled = !ticked.size && !bans.length; // An empty list lifts every ban.
  }
}
