// What a voice adds to the tree: the map, and each node's candidates and outliers.

const OUTLIERS = 5;

class Units {
  constructor(forest, view) {
    const data = this.data = forest.data;
    Object.assign(this, { forest, view });
    this.player = new Player(data);
    this.ofTree = data.names.map(() => []);
    data.leaf.forEach((leaf, unit) => this.ofTree[forest.tree[leaf]].push(unit));
    this.map = new UnitMap(this, unit => {
      view.select(data.leaf[unit]);
      this.play([unit]);
    });
    view.colour = node => this.colour(node);
    view.describe = node => {
      this.map.draw(node);
      return [
        ...this.table("Best candidates", "cost", this.candidates(node)),
        ...this.table("Outliers: its own units, farthest first", "distance", this.outliers(node)),
      ];
    };
    for (const button of document.querySelectorAll("#coverage button")) {
      button.onclick = () => {
        view.openTree(Number(button.dataset.tree));
        byId("explorer").scrollIntoView();
      };
    }
  }

  // The selected node's leaves share out the hues in order, so that a branch is a family of colours.
  colour(node) {
    const { firstLeaf, leaves } = this.forest, top = this.view.selected;
    if (node === top) return "#1f7a70";
    if (!this.forest.holds(top, node)) return "#aab4be";
    const hue = 300 * (firstLeaf[node] - firstLeaf[top] + (leaves[node] - 1) / 2) / leaves[top];
    return `hsl(${hue} 68% ${leaves[node] === 1 && firstLeaf[node] % 2 ? 38 : 48}%)`;
  }

  name(unit) {
    return `${this.data.utterances[this.data.utterance[unit]]} at ${this.data.start[unit].toFixed(3)} s`;
  }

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

  play(units, button) {
    document.querySelector(".played")?.classList.remove("played");
    this.player.play(units).then(() => button?.classList.add("played"), showFault);
  }

  table(heading, measure, listed) {
    const { utterances, utterance, start, end, kept } = this.data;
    const rows = listed.map(({ unit, cost }) => {
      const has = this.player.has(unit), title = has ? `Play ${this.name(unit)}` : "Its sound is not in this page";
      const button = element("button", { className: "play", disabled: !has, title, ariaLabel: title, onclick: () => this.play([unit], button) }, "▶");
      const name = element("th", {}, button, element("span", {}, utterances[utterance[unit]]), !kept[unit] && element("span", { className: "few" }, " pruned"));
      return element("tr", {}, name, ...[start[unit], end[unit], cost].map(number => element("td", {}, number.toFixed(3))));
    });
    const units = listed.map(one => one.unit);
    const all = element("button", { disabled: !units.some(unit => this.player.has(unit)), onclick: () => this.play(units) }, "Play all");
    const head = element("tr", {}, ...["recording", "start, s", "end, s", measure].map(name => element("th", {}, name)));
    return [
      element("h4", {}, heading, all),
      element("table", { className: `figures ${measure}` }, element("thead", {}, head), element("tbody", {}, ...rows)),
    ];
  }
}
