// Finds a context's candidates. This repeats the voice's own lookup in units/lookup/, and a test compares the two.

class Descent {
  constructor(forest, units) {
    Object.assign(this, { forest, units, data: forest.data });
    let leaves = 0;
    this.centreRow = Uint32Array.from(this.data.childCount, children => children ? 0 : leaves++);
  }

  // `cells` has each field's number or code, or NaN if that is missing or was never seen.
  isOpen(node, cells) { return Number.isNaN(cells[this.data.column[node]]); }

  answer(node, cells) {
    const { fields, column, operand, firstChild } = this.data, cell = cells[column[node]];
    const isYes = fields[column[node]].values ? cell === operand[node] : cell < operand[node];
    return firstChild[node] + (isYes ? 0 : 1);
  }

  // `stop` is the first question left open, or else the leaf. `node` offers the candidates. `shares` weighs the leaves reached.
  lookUp(tree, cells) {
    const { forest, data } = this;
    let stop = data.roots[tree];
    while (!forest.isLeaf(stop) && !this.isOpen(stop, cells)) stop = this.answer(stop, cells);
    if (forest.isLeaf(stop)) return { stop, node: data.answering[stop], shares: null, candidates: this.units.candidates(stop) };
    const shares = this.shares(stop, cells);
    let node = stop, pool = this.units.ofTree[tree].filter(unit => data.kept[unit]);
    if (data.isPartition) {
      const members = pool.filter(unit => shares.has(data.leaf[unit]));
      if (members.length < data.count) while (data.sizes[node] < data.count && forest.parent[node] >= 0) node = forest.parent[node];
      pool = members.length < data.count ? pool.filter(unit => forest.holds(node, data.leaf[unit])) : members;
    }
    return { stop, node, shares, candidates: this.nearest(pool, this.centre(shares)) };
  }

  // An open question is followed both ways, each by its share of the training units.
  shares(node, cells) {
    const { firstChild, weights } = this.data, shares = new Map(), waiting = [[node, 1]];
    while (waiting.length) {
      const [at, share] = waiting.pop(), yes = firstChild[at], no = yes + 1;
      if (this.forest.isLeaf(at)) shares.set(at, share);
      else if (!this.isOpen(at, cells)) waiting.push([this.answer(at, cells), share]);
      else for (const child of [no, yes]) waiting.push([child, share * weights[child] / (weights[yes] + weights[no])]);
    }
    return shares;
  }

  centre(shares) {
    const { centres, dimensions } = this.data, centre = new Float64Array(dimensions);
    for (const [leaf, share] of shares) {
      for (let axis = 0; axis < dimensions; axis++) centre[axis] += share * centres[this.centreRow[leaf] * dimensions + axis];
    }
    return centre;
  }

  nearest(pool, centre) {
    const { points, dimensions, count } = this.data;
    const costed = pool.map(unit => {
      let cost = 0;
      for (let axis = 0; axis < dimensions; axis++) cost += (points[unit * dimensions + axis] - centre[axis]) ** 2;
      return { unit, cost };
    });
    return costed.sort((a, b) => a.cost - b.cost).slice(0, count);
  }
}
