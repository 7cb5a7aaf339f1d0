// The scatter plot of one type's units.

const MAP_MARGIN = 10, CLICK_RADIUS = 12;

class UnitMap {
  constructor(units, choose) {
    this.units = units;
    this.canvas = byId("map");
    this.canvas.onclick = event => {
      const unit = this.nearest(event);
      if (unit !== undefined) choose(unit);
    };
    this.canvas.onmousemove = event => {
      const unit = this.nearest(event);
      this.canvas.title = unit === undefined ? "" : units.name(unit);
    };
    new ResizeObserver(() => this.dots && this.draw(this.node)).observe(this.canvas);
  }

  nearest({ offsetX, offsetY }) {
    let best, least = CLICK_RADIUS;
    for (const { unit, x, y } of this.dots) {
      const distance = Math.hypot(x - offsetX, y - offsetY);
      if (distance < least) [best, least] = [unit, distance];
    }
    return best;
  }

  layOut(members, width, height) {
    const { points, dimensions } = this.units.data;
    const [across, up] = [width, height].map((length, axis) => {
      const place = unit => axis < dimensions ? points[unit * dimensions + axis] : 0;
      let low = Infinity, high = -Infinity;
      for (const unit of members) [low, high] = [Math.min(low, place(unit)), Math.max(high, place(unit))];
      const scale = (length - 2 * MAP_MARGIN) / (high - low || 1);
      return unit => length / 2 + (place(unit) - (low + high) / 2) * scale;
    });
    return members.map(unit => ({ unit, x: across(unit), y: height - up(unit) }));
  }

  // The units under `node` have their leaves' colours, and the others are grey.
  draw(node) {
    const { canvas, units } = this, { forest, data } = units, { clientWidth: width, clientHeight: height } = canvas;
    this.node = node;
    this.dots = this.layOut(units.ofTree[forest.tree[node]], width, height);
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const pen = canvas.getContext("2d"), isInside = dot => forest.holds(node, data.leaf[dot.unit]);
    const radiusFor = count => Math.min(Math.max(70 / Math.sqrt(count), 1.6), 3.6);
    const circle = ({ x, y }, radius) => { pen.beginPath(); pen.arc(x, y, radius, 0, 2 * Math.PI); };
    const inside = this.dots.filter(isInside), candidates = new Set(units.candidates(node).map(one => one.unit));
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.fillStyle = "#dde3e9";
    for (const dot of this.dots) if (!isInside(dot)) { circle(dot, radiusFor(this.dots.length)); pen.fill(); }
    for (const dot of inside.filter(one => data.kept[one.unit])) {
      pen.fillStyle = units.colour(data.leaf[dot.unit]);
      circle(dot, radiusFor(inside.length));
      pen.fill();
    }
    Object.assign(pen, { strokeStyle: "#1d262f", fillStyle: "#1d262f", textAlign: "center", textBaseline: "middle", font: "13px sans-serif" });
    for (const dot of inside) if (!data.kept[dot.unit]) pen.fillText("×", dot.x, dot.y);
    for (const dot of this.dots) if (candidates.has(dot.unit)) { circle(dot, 5.5); pen.stroke(); }
  }
}
