// A duration tree's leaves in milliseconds, for the phone that the reader picks.

class Durations {
  constructor(forest, view) {
    const data = this.data = forest.data;
    Object.assign(this, { forest, view });
    for (const phone of [...data.phones].sort(byName)) byId("phone").add(new Option(phone, phone));
    byId("phone").onchange = () => view.select(view.selected);
    view.leafWords = node => this.words(node);
    view.describe = node => [element("p", {}, this.explain(node))];
  }

  save(place) { place.set("phone", byId("phone").value); }
  restore(place) { pick(byId("phone"), place.get("phone"), this.data.firstPhone); }

  get phone() { return this.data.phones.indexOf(byId("phone").value); }
  reaches(node, phone) { return this.data.reaches[node * this.data.phones.length + phone]; }

  words(node) {
    const { means, deviations, zScores, zDeviations, shortest } = this.data, { phone } = this, z = this.forest.entry(node).words;
    if (!this.reaches(node, phone)) return z;
    const mean = Math.max(means[phone] + zScores[node] * deviations[phone], shortest);
    return `${mean.toFixed(0)} ± ${(zDeviations[node] * deviations[phone]).toFixed(0)} ms (${z})`;
  }

  explain(node) {
    const { phones, means, deviations } = this.data, { phone } = this;
    if (this.reaches(node, phone)) {
      return `In all contexts, “${phones[phone]}” lasts ${means[phone].toFixed(0)} ms, with a standard deviation of ${deviations[phone].toFixed(0)} ms.`;
    }
    const others = phones.filter((_, other) => this.reaches(node, other)).sort(byName);
    return `“${phones[phone]}” never comes here. For milliseconds, pick one of: ${others.join(", ")}.`;
  }
}
