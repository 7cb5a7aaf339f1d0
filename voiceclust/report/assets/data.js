// The page's data, and the trees as one set of arrays.

const byId = id => document.getElementById(id);
const formatted = number => number.toLocaleString("en", { maximumFractionDigits: 1 });
const counted = (number, noun, plural = noun + "s") => `${formatted(number)} ${number === 1 ? noun : plural}`;
const byName = new Intl.Collator("en", { numeric: true }).compare;
const searchable = text => text.trim().normalize().toLowerCase().replace(/[“”"]/g, '"');

// Strings among the children become text nodes, so a label is never read as markup.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

function showFault(error) {
  Object.assign(byId("fault"), { hidden: false, textContent: `This browser could not do that: ${error}` });
  console.error(error);
}

function bytesOf(script) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(script.textContent); // far quicker, but new
  const text = atob(script.textContent), bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

// Half-precision numbers, stored as all their low bytes and then all their high ones. Few browsers have the type.
function fromHalves(buffer) {
  const values = Float32Array.from({ length: 1 << 16 }, (_, bits) => {
    const sign = bits >> 15 ? -1 : 1, exponent = bits >> 10 & 31, fraction = (bits & 1023) / 1024;
    return sign * (exponent ? (1 + fraction) * 2 ** (exponent - 15) : fraction * 2 ** -14);
  });
  const bytes = new Uint8Array(buffer), count = bytes.length / 2, numbers = new Float32Array(count);
  for (let at = 0; at < count; at++) numbers[at] = values[bytes[at] | bytes[count + at] << 8];
  return numbers;
}

async function loadData() {
  const types = { uint8: Uint8Array, uint16: Uint16Array, uint32: Uint32Array, float32: Float32Array, float64: Float64Array };
  const data = {};
  for (const script of document.querySelectorAll("script.data")) {
    const stream = new Response(bytesOf(script)).body.pipeThrough(new DecompressionStream("deflate"));
    const buffer = await new Response(stream).arrayBuffer();
    let at = 4 + new DataView(buffer).getUint32(0, true);
    const header = JSON.parse(new TextDecoder().decode(buffer.slice(4, at)));
    Object.assign(data, header.values);
    for (const [name, [type, length]] of Object.entries(header.arrays)) {
      const bytes = buffer.slice(at, at += length);
      data[name] = type === "float16" ? fromHalves(bytes) : new types[type](bytes);
    }
  }
  return data;
}

// A node's children come after it, so one pass in each direction does what recursion would.
class Forest {
  constructor(data) {
    const { firstChild, childCount } = this.data = data, size = this.size = childCount.length;
    this.parent = new Int32Array(size).fill(-1);
    for (const name of ["depth", "tree", "leaves", "firstLeaf"]) this[name] = new Uint32Array(size);
    for (let node = size - 1; node >= 0; node--) {
      this.leaves[node] = childCount[node] ? 0 : 1;
      for (let branch = 0; branch < childCount[node]; branch++) this.leaves[node] += this.leaves[firstChild[node] + branch];
    }
    data.roots.forEach((root, tree) => { this.tree[root] = tree; });
    for (let node = 0; node < size; node++) {
      let firstLeaf = this.firstLeaf[node];
      for (let child = firstChild[node]; child < firstChild[node] + childCount[node]; child++) {
        this.parent[child] = node;
        this.depth[child] = this.depth[node] + 1;
        this.tree[child] = this.tree[node];
        this.firstLeaf[child] = firstLeaf;
        firstLeaf += this.leaves[child];
      }
    }
  }

  isLeaf(node) { return !this.data.childCount[node]; }
  entry(node) { return this.data.entries[this.data.entry[node]]; }
  rootOf(node) { return this.data.roots[this.tree[node]]; }

  // The answer that leads to a node: to its parent's words or, if `raw`, to its source.
  branch(node, raw) {
    const parent = this.parent[node], { branches, is_reversed } = this.entry(parent), place = node - this.data.firstChild[parent];
    return branches[is_reversed && !raw ? 1 - place : place];
  }

  // Whether another node of the same tree is this one or lies under it.
  holds(node, other) {
    const place = this.firstLeaf[other] - this.firstLeaf[node];
    return place >= 0 && place + this.leaves[other] <= this.leaves[node];
  }

  // The nodes on the way down to one, without the root.
  pathTo(node) {
    const path = [];
    for (; this.parent[node] >= 0; node = this.parent[node]) path.push(node);
    return path.reverse();
  }

  inReadingOrder(root, isOpen = () => true) {
    const { firstChild, childCount } = this.data, order = [], waiting = [root];
    while (waiting.length) {
      const node = waiting.pop();
      order.push(node);
      if (isOpen(node)) for (let branch = childCount[node] - 1; branch >= 0; branch--) waiting.push(firstChild[node] + branch);
    }
    return order;
  }
}
