// The folding tree. Only the rows in sight exist as elements, and they are not nested, so a large or deep tree is not slow.

const FIRST_ROWS = 28, LONGEST_PATH = 200;

class TreeView {
  constructor(forest) {
    this.forest = forest;
    this.box = byId("tree");
    this.open = new Uint8Array(forest.size);
    this.firstTree = Number(byId("trees").value);
    this.matches = [];
    this.isMatch = [];
    // The pages of voices and of duration models replace these.
    this.colour = () => "";
    this.describe = () => [];
    this.leafWords = node => forest.entry(node).words;

    this.box.onscroll = () => this.draw();
    this.box.onkeydown = event => this.press(event);
    new ResizeObserver(() => this.rows && this.bringIntoSight()).observe(this.box);
    byId("trees").onchange = event => this.openTree(Number(event.target.value));
    byId("raw").addEventListener("change", () => this.select(this.selected));
    byId("expand").onclick = () => this.foldAll(1);
    byId("collapse").onclick = () => this.foldAll(0);
    byId("search").oninput = event => this.searchAsTyped(event);
    byId("search").onkeydown = event => { if (event.key === "Enter") this.step(event.shiftKey ? -1 : 1); };
    byId("next").onclick = () => this.step(1);
    byId("previous").onclick = () => this.step(-1);
  }

  save(place) {
    place.set("tree", this.forest.data.names[this.forest.tree[this.selected]]);
    place.set("node", this.selected - this.root || "");
    place.set("search", byId("search").value);
    place.set("raw", byId("raw").checked === byId("raw").defaultChecked ? "" : Number(byId("raw").checked));
  }

  restore(place) {
    const { forest } = this, { names, roots } = forest.data;
    const tree = names.includes(place.get("tree")) ? names.indexOf(place.get("tree")) : this.firstTree;
    byId("raw").checked = place.has("raw") ? place.get("raw") === "1" : byId("raw").defaultChecked;
    byId("search").value = place.get("search") ?? "";
    this.search();
    this.openTree(tree);
    const node = roots[tree] + Number(place.get("node"));
    if (forest.tree[node] === tree) this.select(node);
  }

  // Branches are compared by their sizes or, if the file has no sizes, by their numbers of leaves.
  weight(node) { return this.size(node) ? this.forest.data.sizes[node] : this.forest.leaves[node]; }

  // Opens the largest branches first, until there is a screenful.
  openTree(tree) {
    const { roots, firstChild, childCount } = this.forest.data;
    let closed = [roots[tree]];
    for (let rows = 1; rows < FIRST_ROWS && (closed = closed.filter(node => childCount[node])).length;) {
      const node = closed.sort((a, b) => this.weight(a) - this.weight(b)).pop();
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
    const forest = this.forest;
    this.selected = node;
    this.beforeSearch = null;
    this.root = forest.rootOf(node);
    byId("trees").value = forest.tree[node];
    for (const step of forest.pathTo(node)) this.open[forest.parent[step]] = 1;
    this.rows = forest.inReadingOrder(this.root, one => this.open[one]);
    this.bringIntoSight();
    this.countMatches();
    const entry = forest.entry(node), isLeaf = forest.isLeaf(node);
    const counts = [this.size(node), !isLeaf && counted(forest.leaves[node], "leaf", "leaves")];
    byId("node").replaceChildren(
      element("h3", {}, isLeaf ? this.leafWords(node) : entry.words),
      isLeaf ? element("p", {}, entry.detail) : element("code", {}, entry.source),
      element("p", { className: "hint" }, [...counts, `depth ${forest.depth[node]}`].filter(Boolean).join(" · ")),
      ...(node === this.root ? [] : [element("h4", {}, "Path from the root"), this.path(node)]),
    );
    byId("about-node").replaceChildren(...this.describe(node));
    byId("side").scrollTop = 0;
  }

  // Selects a node from elsewhere in the page, and moves the keyboard's focus to the tree.
  jumpTo(node) {
    this.select(node);
    this.box.focus({ preventScroll: true });
    const { top, bottom } = this.box.getBoundingClientRect();
    if (top < 0 || bottom > innerHeight) byId("explorer").scrollIntoView();
  }

  // The style sheet makes rows taller where the tree is narrow.
  get rowHeight() { return this.styleNumber("--row"); }
  styleNumber(name) { return parseFloat(getComputedStyle(byId("rows")).getPropertyValue(name)); }

  bringIntoSight() {
    const { box, rowHeight } = this, top = this.rows.indexOf(this.selected) * rowHeight;
    byId("rows").style.height = `${this.rows.length * rowHeight}px`;
    if (top < box.scrollTop || top + rowHeight > box.scrollTop + box.clientHeight) box.scrollTop = top - box.clientHeight / 2;
    this.draw();
  }

  size(node) {
    const { sizes, nouns } = this.forest.data, noun = nouns[this.forest.tree[node]];
    return noun ? counted(sizes[node], noun) : "";
  }

  words(node) {
    if (this.forest.isLeaf(node)) return this.leafWords(node);
    return this.forest.entry(node)[byId("raw").checked ? "source" : "words"];
  }

  badge(node, branch = this.forest.branch(node, byId("raw").checked)) {
    const kind = branch === "yes" || branch === "no" ? branch : "";
    return element("span", { className: `branch ${kind}`, title: branch }, branch);
  }

  // `isOpen` says which questions a lookup followed both ways.
  path(node, isOpen = () => false) {
    const steps = this.forest.pathTo(node), shown = steps.slice(-LONGEST_PATH);
    const items = shown.map(step => {
      const asked = this.forest.parent[step], badge = isOpen(asked) ? this.badge(step, "both") : this.badge(step);
      const button = element("button", { onclick: () => this.jumpTo(asked) }, element("span", {}, this.words(asked)), badge);
      return element("li", { title: this.forest.entry(asked).source }, button);
    });
    const earlier = steps.length > shown.length && element("li", {}, counted(steps.length - shown.length, "earlier question"));
    return element("ol", { className: "path" }, earlier, ...items);
  }

  draw() {
    const { rowHeight } = this, first = Math.max(Math.floor(this.box.scrollTop / rowHeight) - 2, 0);
    const nodes = this.rows.slice(first, first + Math.ceil(this.box.clientHeight / rowHeight) + 4);
    const depths = nodes.map(node => this.forest.depth[node]);
    // Far down a tree there is no room to indent by depth. The rows in sight are then indented only relative to one
    // another, and each shows its depth as a number.
    const room = this.box.clientWidth * this.styleNumber("--indent-share"), indent = this.styleNumber("--indent");
    const isDeep = Math.max(...depths) * indent > room, levels = [...new Set(depths)].sort((a, b) => a - b);
    const step = isDeep ? Math.min(indent, room / levels.length) : indent;
    byId("rows").style.setProperty("--step", `${step}px`);
    byId("rows").classList.toggle("deep", isDeep);
    byId("rows").replaceChildren(...nodes.map((node, at) => this.row(node, first + at, isDeep ? levels.indexOf(depths[at]) : depths[at])));
    this.box.setAttribute("aria-activedescendant", `row-${this.selected}`);
  }

  row(node, place, indent) {
    const forest = this.forest, isLeaf = forest.isLeaf(node), entry = forest.entry(node);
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
      element("span", { className: "depth", title: "Depth" }, `${forest.depth[node]}`),
      guides, fold, node !== this.root && this.badge(node), element("span", { className: "words" }, this.words(node)),
      element("span", { className: "size" }, this.size(node) || (!isLeaf && counted(forest.leaves[node], "leaf", "leaves"))),
      element("span", { className: "bar" }, fill),
    );
    row.style.top = `calc(${place} * var(--row))`;
    guides.style.width = `calc(${indent} * var(--step))`;
    fill.style.width = `${100 * this.weight(node) / this.weight(this.root)}%`;
    fill.style.background = this.colour(node);
    if (isLeaf) fold.style.color = this.colour(node);
    return row;
  }

  press(event) {
    let node = this.selected;
    const place = this.rows.indexOf(node), isOpen = this.open[node] && !this.forest.isLeaf(node);
    const page = Math.max(Math.floor(this.box.clientHeight / this.rowHeight) - 1, 1);
    if (event.altKey) return; // Alt with an arrow is the browser's Back or Forward.
    switch (event.key) {
      case "Home": node = this.root; break;
      case "End": node = this.rows.at(-1); break;
      case "PageDown": node = this.rows[place + page] ?? this.rows.at(-1); break;
      case "PageUp": node = this.rows[place - page] ?? this.root; break;
      case "ArrowDown": node = this.rows[place + 1] ?? node; break;
      case "ArrowUp": node = this.rows[place - 1] ?? node; break;
      case "ArrowRight": if (isOpen) node = this.rows[place + 1]; else this.open[node] = 1; break;
      case "ArrowLeft": if (isOpen) this.open[node] = 0; else node = Math.max(this.forest.parent[node], this.root); break;
      case "Enter": case " ": this.open[node] = !isOpen; break;
      default: return;
    }
    event.preventDefault();
    this.select(node);
  }

  search() {
    const forest = this.forest, { entries, entry, roots } = forest.data, wanted = searchable(byId("search").value);
    [this.isMatch, this.matches] = [[], []];
    if (!wanted) return;
    const ownBranches = one => (one.branches ?? []).filter(branch => branch !== "yes" && branch !== "no");
    this.texts ??= entries.map(one => searchable([one.words, one.source, one.about, ...ownBranches(one)].join("\n")));
    this.order ??= [...byId("trees").options].flatMap(option => forest.inReadingOrder(roots[option.value]));
    this.isMatch = this.texts.map(text => text.includes(wanted));
    this.matches = this.order.filter(node => this.isMatch[entry[node]]);
  }

  // The first letters of a word may match where the whole word does not, so each letter starts from where typing began.
  searchAsTyped({ inputType }) {
    const before = this.beforeSearch ?? { node: this.selected, open: this.open.slice(), top: this.box.scrollTop, sideTop: byId("side").scrollTop };
    this.search();
    const isEmpty = !byId("search").value.trim();
    if (inputType?.startsWith("insert") && !isEmpty) before.hasFailed = !this.matches.length;
    // Emptying the box after a successful search stays at the match.
    const staysAtMatch = isEmpty && !before.hasFailed;
    if (staysAtMatch) {
      this.draw();
      this.countMatches();
    } else {
      this.open.set(before.open);
      this.select(before.node);
      this.box.scrollTop = before.top;
      byId("side").scrollTop = before.sideTop;
      this.step(0);
    }
    this.beforeSearch = isEmpty ? null : before;
  }

  // Goes to the next match (1) or the previous one (-1), on through the other trees. With 0, goes to this tree's first.
  step(by) {
    const { order, matches, isMatch } = this, { entry } = this.forest.data;
    if (!matches.length) return this.draw();
    let at = by ? order.indexOf(this.selected) : order.indexOf(this.root) - 1;
    do at = (at + (by || 1) + order.length) % order.length; while (!isMatch[entry[order[at]]]);
    this.select(order[at]);
  }

  countMatches() {
    const { forest, matches, selected } = this, here = matches.filter(node => forest.tree[node] === forest.tree[selected]);
    let text = here.includes(selected) ? `${formatted(here.indexOf(selected) + 1)} of ${formatted(here.length)}` : `${formatted(here.length)} here`;
    if (here.length < matches.length) text += `, ${formatted(matches.length - here.length)} in other trees`;
    if (!matches.length) text = byId("search").value.trim() ? "No match" : "";
    byId("matches").value = text;
  }
}
