// What a voice adds to the tree: the map, and each node's candidates and outliers.

const OUTLIERS = 5;

class Units {
  constructor(forest, view) {
    const data = this.data = forest.data;
    Object.assign(this, { forest, view, ticks: new Ticks(data, () => this.showTicks()) });
    // The list of suspects replaces these.
    this.onTick = this.listSuspects = () => {};
    this.player = new Player(data, unit => this.showPlaying(unit));
    byId("stop").onclick = () => this.player.stop();
    document.addEventListener("keydown", event => { if (event.key === "Escape") this.player.stop(); });
    this.ofTree = data.names.map(() => []);
    data.leaf.forEach((leaf, unit) => this.ofTree[forest.tree[leaf]].push(unit));
    this.map = new UnitMap(this, unit => {
      const top = byId("map").getBoundingClientRect().top;
      view.select(data.leaf[unit]);
      byId("side").scrollTop += byId("map").getBoundingClientRect().top - top; // The path above the map has changed in length.
      this.play([unit]);
    });
    view.colour = node => this.colour(node);
    view.describe = node => {
      this.map.draw(node);
      return [
        ...this.table("Best candidates", "cost", this.candidates(node)),
        ...this.table("Outliers: its own units, farthest first", "distance", this.outliers(node)),
        ...this.prunedLink(forest.tree[node]),
      ];
    };
    for (const button of document.querySelectorAll("#coverage button")) {
      button.onclick = () => {
        view.openTree(Number(button.dataset.tree));
        view.jumpTo(view.root);
      };
    }
  }

  // The selected node's leaves get hues in order, so that the leaves of one branch have similar colours.
  colour(node) {
    const { firstLeaf, leaves } = this.forest, top = this.view.selected;
    if (node === top) return "#1f7a70";
    if (!this.forest.holds(top, node)) return "#aab4be";
    const hue = 300 * (firstLeaf[node] - firstLeaf[top] + (leaves[node] - 1) / 2) / leaves[top];
    return `hsl(${hue} 68% ${leaves[node] === 1 && firstLeaf[node] % 2 ? 38 : 48}%)`;
  }

  recording(unit) { return this.data.utterances[this.ticks.span(unit).recording]; }
  name(unit) { return `${this.recording(unit)} at ${this.ticks.span(unit).start.toFixed(3)} s`; }

  candidates(node) {
    const { candidates, costs, count } = this.data, listed = [];
    for (let at = node * count; at < (node + 1) * count && candidates[at]; at++) listed.push({ unit: candidates[at] - 1, cost: costs[at] });
    return listed;
  }

  outliers(node) {
    const { leaf, distances } = this.data;
    return this.ofTree[this.forest.tree[node]]
      .filter(unit => this.forest.holds(node, leaf[unit]))
      .sort((a, b) => distances[b] - distances[a])
      .slice(0, OUTLIERS)
      .map(unit => ({ unit, cost: distances[unit] }));
  }

  prunedLink(tree) {
    const pruned = this.ofTree[tree].filter(unit => !this.data.kept[unit]).length;
    const words = `“${this.data.names[tree]}” has ${counted(pruned, "pruned unit")}. List all its suspects`;
    return [element("button", { className: "link jump", onclick: () => this.listSuspects(tree) }, words)];
  }

  play(units, seconds) {
    const playable = units.filter(unit => this.player.has(unit));
    if (playable.length) return this.player.play(playable, seconds).catch(showFault);
    this.player.stop();
    this.say(`The sound of ${this.name(units[0])} is not in this page.`, "Close");
  }

  say(words, action) {
    byId("player").hidden = !words;
    byId("playing").value = words;
    byId("stop").textContent = action;
  }

  showPlaying(unit) {
    this.say(unit === null ? "" : `Playing ${this.name(unit)}`, "Stop");
    for (const row of document.querySelectorAll("tr[data-unit]")) row.classList.toggle("playing", Number(row.dataset.unit) === unit);
  }

  showTicks() {
    for (const row of document.querySelectorAll("tr[data-unit]")) row.querySelector("input").checked = this.ticks.has(Number(row.dataset.unit));
    this.onTick();
  }

  // A row of a table. `unit` may also be a ban in force, which has no sound and no cost.
  row({ unit, cost }) {
    const { data, player, ticks } = this, name = this.name(unit), { start, end } = ticks.span(unit);
    const tag = ticks.isInForce(ticks.itemOf(unit)) ? " banned" : !data.kept[unit] && " pruned";
    const button = (className, title, onclick, sign) => element("button", { className, title, ariaLabel: title, onclick }, sign);
    const alone = button("play", `Play ${name}`, () => this.play([unit]), "▶");
    const around = button("play around", `Play ${name} with the sound around it`, () => this.play([unit], data.contextSeconds), "‹▶›");
    if (!player.hasAround(unit)) Object.assign(around, { disabled: true, title: "The sound around it is not in this page" });
    const tick = element("input", {
      type: "checkbox", checked: ticks.has(unit), ariaLabel: `Ban ${name}`, oninput: () => ticks.set([unit], tick.checked),
    });
    const row = element(
      "tr", {},
      element("td", { className: "sound" }, ...(player.has(unit) ? [alone, around] : ["no sound"])),
      element("th", {}, element("span", {}, this.recording(unit)), tag && element("em", { className: "few" }, tag)),
      ...[start, end, cost].map(number => element("td", { className: "number" }, number?.toFixed(3))),
      element("td", {}, tick),
    );
    row.dataset.unit = unit;
    return row;
  }

  table(heading, measure, listed) {
    const units = listed.map(one => one.unit);
    const all = element("button", { disabled: !units.some(unit => this.player.has(unit)), onclick: () => this.play(units) }, "Play all");
    const head = element("tr", {}, ...["", "recording", "start, s", "end, s", measure, "ban"].map(name => element("th", {}, name)));
    return [
      element("h4", {}, heading, all),
      element("table", { className: `figures units ${measure}` }, element("thead", {}, head), element("tbody", {}, ...listed.map(one => this.row(one)))),
    ];
  }
}
