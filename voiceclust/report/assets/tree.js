// The folding tree. Only the rows in sight exist, side by side, so neither size nor depth slows it.

const ROW_HEIGHT = 26, INDENT = 16, DEEPEST_INDENT = 18, FIRST_ROWS = 28, LONGEST_PATH = 200;

class TreeView {
  constructor(forest) {
    this.forest = forest;
    this.box = byId("tree");
    this.open = new Uint8Array(forest.size);
    this.matches = [];
    this.isMatch = [];
    // A voice's page replaces these.
    this.colour = () => "";
    this.describe = () => [];

    this.box.onscroll = () => this.draw();
    this.box.onkeydown = event => this.press(event);
    new ResizeObserver(() => this.rows && this.draw()).observe(this.box);
    byId("trees").onchange = event => this.openTree(Number(event.target.value));
    byId("raw").addEventListener("change", () => this.select(this.selected));
    byId("expand").onclick = () => this.foldAll(1);
    byId("collapse").onclick = () => this.foldAll(0);
    byId("search").oninput = event => this.search(event.target.value);
    byId("search").onkeydown = event => { if (event.key === "Enter") this.step(event.shiftKey ? -1 : 1); };
    byId("next").onclick = () => this.step(1);
    byId("previous").onclick = () => this.step(-1);
  }

  // Opens the largest branches first, until there is a screenful.
  openTree(tree) {
    const { roots, firstChild, childCount, sizes } = this.forest.data, weights = sizes ?? this.forest.leaves;
    let closed = [roots[tree]];
    for (let rows = 1; rows < FIRST_ROWS && (closed = closed.filter(node => childCount[node])).length;) {
      const node = closed.sort((a, b) => weights[a] - weights[b]).pop();
      this.open[node] = 1;
      rows += childCount[node];
      for (let branch = 0; branch < childCount[node]; branch++) closed.push(firstChild[node] + branch);
    }
    this.select(roots[tree]);
  }

  foldAll(open) {
    for (const node of this.forest.inReadingOrder(this.root)) this.open[node] = open;
    this.select(open ? this.selected : this.root);
  }

  // Selects any node of any tree, and brings it into sight.
  select(node) {
    const forest = this.forest, box = this.box;
    this.selected = node;
    this.root = forest.rootOf(node);
    byId("trees").value = forest.tree[node];
    for (const step of forest.pathTo(node)) this.open[forest.parent[step]] = 1;
    this.rows = forest.inReadingOrder(this.root, one => this.open[one]);
    byId("rows").style.height = `${this.rows.length * ROW_HEIGHT}px`;
    const top = this.rows.indexOf(node) * ROW_HEIGHT;
    if (top < box.scrollTop || top + ROW_HEIGHT > box.scrollTop + box.clientHeight) box.scrollTop = top - box.clientHeight / 2;
    this.draw();
    const entry = forest.entry(node), isLeaf = forest.isLeaf(node);
    const counts = [this.size(node), !isLeaf && counted(forest.leaves[node], "leaf", "leaves")];
    byId("node").replaceChildren(
      element("h3", {}, entry.words),
      isLeaf ? element("p", {}, entry.detail) : element("code", {}, entry.source),
      element("p", { className: "hint" }, [...counts, `depth ${forest.depth[node]}`].filter(Boolean).join(" · ")),
      ...this.describe(node),
      ...(node === this.root ? [] : [element("h4", {}, "Path from the root"), this.path(node)]),
    );
  }

  size(node) {
    const { sizes, nouns } = this.forest.data;
    return sizes ? counted(sizes[node], nouns[this.forest.tree[node]]) : "";
  }

  words(node) {
    const entry = this.forest.entry(node);
    return byId("raw").checked ? entry.source ?? entry.words : entry.words;
  }

  badge(node) {
    const branch = this.forest.branch(node), kind = branch === "yes" || branch === "no" ? branch : "";
    return element("span", { className: `branch ${kind}`, title: branch }, branch);
  }

  path(node) {
    const steps = this.forest.pathTo(node), shown = steps.slice(-LONGEST_PATH);
    const items = shown.map(step => {
      const asked = this.forest.parent[step], properties = { title: this.forest.entry(asked).source, onclick: () => this.select(asked) };
      return element("li", properties, element("span", {}, this.words(asked)), this.badge(step));
    });
    const earlier = steps.length > shown.length && element("li", {}, counted(steps.length - shown.length, "earlier question"));
    return element("ol", { className: "path" }, earlier, ...items);
  }

  draw() {
    const first = Math.max(Math.floor(this.box.scrollTop / ROW_HEIGHT) - 2, 0);
    const nodes = this.rows.slice(first, first + Math.ceil(this.box.clientHeight / ROW_HEIGHT) + 4);
    const depths = nodes.map(node => this.forest.depth[node]);
    // Far down, the indent that all rows in sight share is left out.
    const shift = Math.max(Math.min(Math.min(...depths), Math.max(...depths) - DEEPEST_INDENT), 0);
    byId("rows").replaceChildren(...nodes.map((node, at) => this.row(node, first + at, depths[at] - shift)));
    this.box.setAttribute("aria-activedescendant", `row-${this.selected}`);
  }

  row(node, place, indent) {
    const forest = this.forest, isLeaf = forest.isLeaf(node), entry = forest.entry(node), { sizes } = forest.data;
    const weights = sizes ?? forest.leaves;
    const fold = element("span", { className: "fold" }, isLeaf ? "●" : this.open[node] ? "▾" : "▸");
    const guides = element("span", { className: "guides" }), fill = element("i");
    const row = element(
      "div",
      {
        id: `row-${node}`, role: "treeitem", title: `${entry.words}\n${entry.source ?? ""}`.trim(),
        className: `row${isLeaf ? " leaf" : ""}${this.isMatch[forest.data.entry[node]] ? " match" : ""}`,
        ariaLevel: forest.depth[node] + 1, ariaSelected: node === this.selected, ariaExpanded: isLeaf ? null : !!this.open[node],
        onclick: event => {
          const closes = this.open[node] && (event.target === fold || node === this.selected);
          this.open[node] = !closes;
          this.select(node);
        },
      },
      guides, fold, node !== this.root && this.badge(node), element("span", { className: "words" }, this.words(node)),
      element("span", { className: "size" }, this.size(node) || (!isLeaf && counted(forest.leaves[node], "leaf", "leaves"))),
      element("span", { className: "bar" }, fill),
    );
    row.style.top = `${place * ROW_HEIGHT}px`;
    guides.style.width = `${Math.min(indent, 1.5 * DEEPEST_INDENT) * INDENT}px`;
    fill.style.width = `${100 * weights[node] / weights[this.root]}%`;
    fill.style.background = this.colour(node);
    if (isLeaf) fold.style.color = this.colour(node);
    return row;
  }

  press(event) {
    let node = this.selected;
    const place = this.rows.indexOf(node), isOpen = this.open[node] && !this.forest.isLeaf(node);
    switch (event.key) {
      case "ArrowDown": node = this.rows[place + 1] ?? node; break;
      case "ArrowUp": node = this.rows[place - 1] ?? node; break;
      case "ArrowRight": if (isOpen) node = this.rows[place + 1]; else this.open[node] = 1; break;
      case "ArrowLeft": if (isOpen) this.open[node] = 0; else node = Math.max(this.forest.parent[node], this.root); break;
      case "Enter": this.open[node] = !isOpen; break;
      default: return;
    }
    event.preventDefault();
    this.select(node);
  }

  search(text) {
    const plain = words => words.normalize().toLowerCase().replace(/[“”"]/g, '"');
    const forest = this.forest, { entries, entry, roots } = forest.data, wanted = plain(text.trim());
    this.texts ??= entries.map(one => plain([one.words, one.source, ...(one.branches ?? []).filter(b => b !== "yes" && b !== "no")].join("\n")));
    this.order ??= Array.from(roots).flatMap(root => forest.inReadingOrder(root));
    this.isMatch = wanted ? this.texts.map(one => one.includes(wanted)) : [];
    this.matches = this.order.filter(node => this.isMatch[entry[node]]);
    byId("matches").value = wanted ? "No match" : "";
    this.place = Math.max(this.matches.findIndex(node => forest.rootOf(node) === this.root), 0);
    this.step(0);
  }

  // Goes on to the next tree's matches after this one's.
  step(by) {
    const { forest, matches } = this;
    if (!matches.length) return this.draw();
    const node = matches[this.place = (this.place + by + matches.length) % matches.length];
    const here = matches.filter(other => forest.tree[other] === forest.tree[node]);
    const elsewhere = here.length < matches.length ? `, ${formatted(matches.length - here.length)} in other trees` : "";
    byId("matches").value = `${formatted(here.indexOf(node) + 1)} of ${formatted(here.length)}${elsewhere}`;
    this.select(node);
  }
}
