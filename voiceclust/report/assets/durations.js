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

  // The picked phone if it can reach the node, and otherwise the commonest phone that can. With none, this is -1.
  phoneAt(node) {
    const { phones, reaches } = this.data, picked = phones.indexOf(byId("phone").value);
    const own = reaches.subarray(node * phones.length, (node + 1) * phones.length);
    return own[picked] ? picked : own.indexOf(1);
  }

  words(node) {
    const { phones, means, deviations, zScores, zDeviations, shortest } = this.data;
    const phone = this.phoneAt(node), z = this.forest.entry(node).words;
    if (phone < 0) return z;
    const mean = Math.max(means[phone] + zScores[node] * deviations[phone], shortest);
    return `${mean.toFixed(0)} ± ${(zDeviations[node] * deviations[phone]).toFixed(0)} ms for “${phones[phone]}” (${z})`;
  }

  explain(node) {
    const { phones, means, deviations } = this.data, phone = this.phoneAt(node), picked = byId("phone").value;
    const usual = phone < 0 ? "" : `Over all contexts, “${phones[phone]}” lasts ${means[phone].toFixed(0)} ± ${deviations[phone].toFixed(0)} ms.`;
    return phones[phone] === picked ? usual : `“${picked}” never comes here. ${usual}`;
  }
}
