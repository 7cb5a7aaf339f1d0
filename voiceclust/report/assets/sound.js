// Plays the clips that clips.py made. A chunk is decoded when one of its units is first played.

const LEAD_SECONDS = 0.05, GAP_SECONDS = 0.25, FADE_SECONDS = 0.003;

class Player {
  // `show` is told which unit is playing, or null.
  constructor(data, show) {
    Object.assign(this, { data, show, decoded: new Map(), sources: [], turn: 0 });
    this.clipOf = new Map(Array.from(data.clipUnits, (unit, clip) => [unit, clip]));
    this.chunks = new Promise(resolve => {
      const found = () => resolve(document.querySelectorAll("script.chunk"));
      if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", found);
      else found();
    });
  }

  has(unit) { return this.clipOf.has(unit); }

  // Whether a unit's clip runs into that of the next one. A long unit's clip is cut short, and does not.
  joinsNext(unit) {
    const { follows, start, end, clipLengths, rate } = this.data;
    return follows[unit + 1] && this.has(unit) && this.has(unit + 1) && clipLengths[this.clipOf.get(unit)] + 2 > (end[unit] - start[unit]) * rate;
  }

  hasAround(unit) { return this.joinsNext(unit - 1) || this.joinsNext(unit); }

  async clip(unit) {
    const { clipLengths, clipSteps, chunkClips, rate } = this.data;
    const clip = this.clipOf.get(unit), chunk = Math.floor(clip / chunkClips), scripts = await this.chunks;
    if (!this.decoded.has(chunk)) {
      // A context at the chunk's own rate leaves the samples where they were put.
      this.decoded.set(chunk, new OfflineAudioContext(1, 1, rate).decodeAudioData(bytesOf(scripts[chunk]).buffer));
    }
    const start = clipLengths.subarray(chunk * chunkClips, clip).reduce((sum, one) => sum + one, 0);
    const samples = (await this.decoded.get(chunk)).getChannelData(0).subarray(start, start + clipLengths[clip]);
    return Array.from(samples, sample => sample * 128 * clipSteps[clip]); // the decoder made 8 bits run from -1 to 1
  }

  // A unit with up to `seconds` on either side.
  async load(unit, seconds) {
    const { rate } = this.data, most = Math.round(seconds * rate), fade = FADE_SECONDS * rate;
    let before = [], after = [];
    for (let at = unit - 1; before.length < most && this.joinsNext(at); at--) before = [...await this.clip(at), ...before].slice(-most);
    for (let at = unit; after.length < most && this.joinsNext(at); at++) after = [...after, ...await this.clip(at + 1)].slice(0, most);
    const samples = [...before, ...await this.clip(unit), ...after], { length } = samples;
    const buffer = new AudioBuffer({ length, sampleRate: rate });
    buffer.copyToChannel(Float32Array.from(samples, (sample, at) => sample * Math.min(1, at / fade, (length - at) / fade)), 0);
    return buffer;
  }

  stop() {
    this.turn++;
    for (const source of this.sources.splice(0)) Object.assign(source, { onended: null }).stop();
    this.show(null);
  }

  async play(units, seconds = 0) {
    this.stop();
    const context = this.context ??= new AudioContext(), { turn } = this;
    const buffers = await Promise.all(units.map(unit => this.load(unit, seconds)));
    if (turn !== this.turn) return; // The reader stopped it, or played something else, while it loaded.
    let time = context.currentTime + LEAD_SECONDS;
    this.show(units[0]);
    this.sources = buffers.map((buffer, at) => {
      const source = new AudioBufferSourceNode(context, { buffer });
      source.connect(context.destination);
      source.onended = () => this.show(units[at + 1] ?? null);
      source.start(time);
      time += buffer.duration + GAP_SECONDS;
      return source;
    });
  }
}
