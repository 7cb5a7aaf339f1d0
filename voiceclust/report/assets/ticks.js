// Which units the reader has ticked for banning, and the ban list that the page saves.
//
// A rebuild renumbers the units, so the browser stores each choice by recording and time. A recording's key depends
// on its sound, so a different voice with the same file names does not get these choices.
//
// An "item" is a unit's number or, from `unitCount` up, a ban that is in force. A stored choice has these fields:
//   time: the middle of the item, in seconds
//   isTicked, isInForce: the state of the item when the choice was made
//   page: when the page that made the choice was written
//   savedAt: when a list with this tick was last saved, if one was

const STORAGE_PREFIX = "voiceclust.ticks.";

class Ticks {
  // `onChange` is called whenever `ticked` has changed.
  constructor(data, onChange) {
    Object.assign(this, { data, onChange, unitCount: data.kept.length, page: Date.parse(document.lastModified) });
    this.bans = data.bans.map((_, number) => this.unitCount + number);
    this.itemsOf = data.recordingKeys.map(() => []);
    for (const unit of data.kept.keys()) if (this.itemOf(unit) === unit) this.itemsOf[this.span(unit).recording].push(unit);
    for (const item of this.bans) this.itemsOf[this.span(item).recording].push(item);
    this.choices = this.read();
    this.followRebuild();
    this.update();
    addEventListener("storage", () => this.refresh()); // Another tab has changed a tick.
    addEventListener("pageshow", event => event.persisted && this.refresh());
    addEventListener("popstate", () => this.keepInHistory());
  }

  // A unit that was banned after the build shares the tick of its ban.
  itemOf(unit) { return this.data.banOf[unit] ? this.unitCount + this.data.banOf[unit] - 1 : unit; }
  isInForce(item) { return item >= this.unitCount; }
  has(unit) { return this.ticked.has(this.itemOf(unit)); }

  span(item) {
    const { bans, utterance, start, end } = this.data;
    return this.isInForce(item) ? bans[item - this.unitCount] : { recording: utterance[item], start: start[item], end: end[item] };
  }

  choiceOf(item) {
    const { recording, start, end } = this.span(item);
    return this.choices[recording].findLast(({ time }) => start <= time && time <= end);
  }

  choose(item, isTicked, savedAt) {
    const { recording, start, end } = this.span(item);
    const others = this.choices[recording].filter(({ time }) => time < start || time > end);
    this.choices[recording] = [...others, { time: (start + end) / 2, isTicked, isInForce: this.isInForce(item), page: this.page, savedAt }];
  }

  // Where a ban has come into force or left it since a choice was made, the user's ban list decides.
  followRebuild() {
    const isNewer = choice => choice?.page > this.page; // An old page must not undo what a newer one knows.
    const usedSaves = new Set(this.bans.map(item => this.choiceOf(item)).filter(choice => !choice?.isInForce).map(choice => choice?.savedAt));
    const changed = this.itemsOf.flat().filter(item => {
      const choice = this.choiceOf(item);
      if (isNewer(choice)) return false;
      if (this.isInForce(item)) return !choice?.isInForce;
      // A tick is missing from a saved list that the build used only if the user has removed its row.
      return choice?.isInForce || (choice?.savedAt && usedSaves.has(choice.savedAt));
    });
    for (const item of changed) this.choose(item, this.isInForce(item));
    this.write(changed);
  }

  // Bans in force and pruned units are ticked unless the reader has chosen otherwise.
  update() {
    this.ticked = new Set(this.itemsOf.flat().filter(item => {
      const choice = this.choiceOf(item);
      // Only an untick of the ban itself lifts a ban. An untick of its unit, in another build's page, does not.
      return this.isInForce(item) ? !choice?.isInForce || choice.isTicked : choice?.isTicked ?? !this.data.kept[item];
    }));
  }

  refresh() {
    if (this.isStored) this.choices = this.read();
    this.update();
    this.onChange();
  }

  set(units, isTicked, savedAt) {
    const items = units.map(unit => this.itemOf(unit));
    for (const item of items) this.choose(item, isTicked, savedAt);
    this.write(items);
    this.update();
    this.onChange();
  }

  read() {
    return this.data.recordingKeys.map(key => {
      try {
        return history.state?.ticks?.[key] ?? JSON.parse(localStorage.getItem(STORAGE_PREFIX + key)) ?? [];
      } catch {
        return []; // The browser forbids storage, which `write` reports.
      }
    });
  }

  write(items) {
    try {
      localStorage.setItem(STORAGE_PREFIX, "available");
      // After one failure the history has choices that the storage lacks, so it stays in use.
      this.isStored ??= !history.state?.ticks;
      for (const recording of new Set(items.map(item => this.span(item).recording))) {
        localStorage.setItem(STORAGE_PREFIX + this.data.recordingKeys[recording], JSON.stringify(this.choices[recording]));
      }
    } catch {
      this.isStored = false;
    }
    byId("no-storage").hidden = this.isStored;
    this.keepInHistory();
  }

  // Without storage, the current history entry carries the choices, so that they still survive a reload.
  keepInHistory() {
    if (this.isStored) return;
    const ticks = Object.fromEntries(this.data.recordingKeys.map((key, recording) => [key, this.choices[recording]]));
    history.replaceState({ ticks }, "");
  }

  // Saves the list that units/building/bans.py reads. Its header is a comment, so that two lists can be joined.
  download(fileName, commentOf) {
    const items = this.itemsOf.flat().filter(item => this.ticked.has(item));
    const rows = items.map(item => {
      const { recording, start, end } = this.span(item);
      return [textCell(this.data.utterances[recording]), start.toFixed(4), end.toFixed(4), `# ${commentOf(item)}`];
    });
    const text = [["# recording", "start", "end"], ...rows].map(row => `${row.join("\t")}\n`).join("");
    const href = URL.createObjectURL(new Blob([text], { type: "text/tab-separated-values" }));
    element("a", { download: fileName, href }).click();
    this.set(items, true, Date.now());
  }
}

// An apostrophe keeps a spreadsheet from running a name as a formula, and the ban reader from taking it for a comment.
function textCell(text) {
  const guarded = /^\s*[-=+@#]/.test(text) ? `'${text}` : text;
  return /["\t]/.test(guarded) ? `"${guarded.replaceAll('"', '""')}"` : guarded;
}
