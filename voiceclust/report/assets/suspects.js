// The one list of suspect units, and the file that bans those that are ticked.

const SUSPECTS_AT_ONCE = 200;

class Suspects {
  constructor(forest, view, units) {
    const data = this.data = forest.data;
    Object.assign(this, { forest, view, units, limit: SUSPECTS_AT_ONCE });
    for (const name of [...data.names].sort(byName)) byId("suspect-type").add(new Option(name, name));
    byId("recording").oninput = byId("suspect-type").oninput = () => this.draw();
    byId("more-suspects").onclick = () => { this.limit = Infinity; this.draw(); };
    byId("tick-all").onclick = () => units.ban(this.matching(), true);
    byId("tick-none").onclick = () => units.ban(this.matching(), false);
    byId("save-bans").onclick = () => this.download();
    byId("to-suspects").onclick = () => this.jumpTo("");
    units.listSuspects = tree => this.jumpTo(data.names[tree]);
    // A unit that is ticked in another table joins the list.
    units.onBan = banned => banned.some(unit => !this.listed.has(unit)) ? this.list() : this.count();
  }

  // The pruned units start ticked, so the address has only the changes.
  save(place) {
    const { kept } = this.data, { banned } = this.units;
    place.set("recording", byId("recording").value);
    place.set("type", byId("suspect-type").value);
    place.set("ticks", [...this.listed].filter(unit => banned.has(unit) === Boolean(kept[unit])).map(unit => this.key(unit)).join("\n"));
  }

  // By recording and time: its number would mean another unit once the voice is rebuilt and its page reloaded.
  key(unit) { return `${this.units.recording(unit)}@${Math.round(1000 * this.data.start[unit])}`; }

  restore(place) {
    const { kept } = this.data, changed = new Set(place.get("ticks")?.split("\n"));
    byId("recording").value = place.get("recording") ?? "";
    pick(byId("suspect-type"), place.get("type"));
    this.units.banned = new Set([...kept.keys()].filter(unit => Boolean(kept[unit]) === (changed.size > 0 && changed.has(this.key(unit)))));
    this.list();
  }

  list() {
    this.listed = new Set([...this.data.suspects, ...this.units.banned]);
    this.draw();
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
      const type = element("button", { className: "link", title: "Show its leaf", onclick: () => this.view.jumpTo(leaf[unit]) }, this.type(unit));
      row.append(element("td", {}, type), element("td", { className: "file" }, this.file(unit)));
      return row;
    }));
    Object.assign(byId("more-suspects"), { hidden: matching.length <= this.limit, textContent: `Show all ${formatted(matching.length)}` });
    this.count();
  }

  count() {
    const { size } = this.units.banned;
    byId("suspect-count").value = `${formatted(this.matching().length)} of ${counted(this.listed.size, "unit")}; ${formatted(size)} ticked in all`;
    byId("save-bans").disabled = !size;
  }

  // As units/building/bans.py reads it. The header is a comment, so that such files can be joined.
  download() {
    const { start, end } = this.data;
    const rows = [...this.units.banned].sort((a, b) => a - b)
      .map(unit => [this.units.recording(unit), start[unit].toFixed(4), end[unit].toFixed(4), `# ${this.type(unit)} ${this.file(unit)}`]);
    const text = [["# recording", "start", "end"], ...rows].map(row => row.join("\t").trimEnd() + "\n").join("");
    element("a", { download: byId("save-bans").dataset.file, href: `data:text/tab-separated-values;charset=utf-8,${encodeURIComponent(text)}` }).click();
  }
}
