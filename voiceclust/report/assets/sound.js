// Units' sound. A reel is decoded when one of its units is first played.

const GAP_SECONDS = 0.25, FADE_SECONDS = 0.003;

class Player {
  constructor(data) {
    this.data = data;
    this.clipOf = new Map(Array.from(data.clipUnits, (unit, clip) => [unit, clip]));
    this.reels = new Promise(resolve => {
      const found = () => resolve(document.querySelectorAll("script.reel"));
      if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", found);
      else found();
    });
    this.decoded = new Map();
    this.sources = [];
  }

  has(unit) { return this.clipOf.has(unit); }

  async load(unit) {
    const { clipLengths, clipSteps, reelClips, rate } = this.data;
    const clip = this.clipOf.get(unit), reel = Math.floor(clip / reelClips), length = clipLengths[clip];
    const scripts = await this.reels;
    if (!this.decoded.has(reel)) {
      // A context at the reel's own rate leaves the samples where they were put.
      this.decoded.set(reel, new OfflineAudioContext(1, 1, rate).decodeAudioData(bytesOf(scripts[reel]).buffer));
    }
    const start = clipLengths.subarray(reel * reelClips, clip).reduce((sum, one) => sum + one, 0);
    const samples = (await this.decoded.get(reel)).getChannelData(0).subarray(start, start + length);
    const buffer = new AudioBuffer({ length, sampleRate: rate }), fade = FADE_SECONDS * rate;
    buffer.copyToChannel(samples.map((sample, at) => sample * 128 * clipSteps[clip] * Math.min(1, at / fade, (length - at) / fade)), 0);
    return buffer;
  }

  async play(units) {
    const context = this.context ??= new AudioContext();
    const buffers = await Promise.all(units.filter(unit => this.has(unit)).map(unit => this.load(unit)));
    for (const source of this.sources) source.stop();
    let time = context.currentTime + 0.05;
    this.sources = buffers.map(buffer => {
      const source = new AudioBufferSourceNode(context, { buffer });
      source.connect(context.destination);
      source.start(time);
      time += buffer.duration + GAP_SECONDS;
      return source;
    });
  }
}
