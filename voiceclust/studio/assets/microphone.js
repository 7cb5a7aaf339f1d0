// The microphone, with nothing done to its sound. MediaRecorder would compress it, so we take the samples.

import { pause } from "./page.js";

// A take reaches this far beyond both presses of the key, since people speak a little early and stop a little late.
const MARGIN_SECONDS = 0.3;
const START_SECONDS = 10;
const PROCESSING = ["autoGainControl", "noiseSuppression", "echoCancellation"];

const REFUSALS = {
  NotAllowedError: "The browser does not allow the microphone. Allow it with the icon beside the address, and try again.",
  NotFoundError: "No microphone was found. Plug one in, and try again.",
  NotReadableError: "The microphone cannot be opened. Close any other program that uses it, and try again.",
};

export class Microphone {
  blocks = [];
  isRecording = false;

  /** `onPeak(peak)` is called with each block's largest sample, and `onLost()` if the microphone goes away. */
  constructor({ onPeak, onLost }) {
    Object.assign(this, { onPeak, onLost });
  }

  async open(deviceId) {
    const audio = Object.fromEntries(PROCESSING.map(name => [name, false]));
    if (deviceId) audio.deviceId = { exact: deviceId };
    this.close();
    let stream;
    try {
      stream = await navigator.mediaDevices.getUserMedia({ audio });
    } catch (error) {
      if (deviceId && error.name === "OverconstrainedError") return this.open();
      throw new Error(REFUSALS[error.name] ?? `The microphone cannot be opened: ${error.message}`);
    }
    [this.track] = stream.getAudioTracks();
    this.track.onended = () => this.onLost();
    const settings = this.track.getSettings();
    this.deviceId = settings.deviceId;
    this.isProcessed = PROCESSING.some(name => settings[name]);
    // At the microphone's own rate, the browser need not resample.
    this.context = new AudioContext({ sampleRate: settings.sampleRate });
    this.sampleRate = this.context.sampleRate;
    await this.context.audioWorklet.addModule("assets/capture.js");
    const options = { numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit" };
    this.capture = new AudioWorkletNode(this.context, "capture", options);
    this.capture.port.onmessage = ({ data }) => this.receive(data);
    this.source = this.context.createMediaStreamSource(stream);
    this.source.connect(this.capture);
    await Promise.race([this.context.resume(), pause(START_SECONDS)]);
    if (this.context.state !== "running") {
      this.close();
      throw new Error("The browser cannot start its sound. Connect headphones or loudspeakers, and try again.");
    }
  }

  close() {
    this.track?.stop();
    this.context?.close();
    this.track = this.context = null;
    this.blocks = [];
  }

  async devices() {
    return (await navigator.mediaDevices.enumerateDevices()).filter(device => device.kind === "audioinput");
  }

  receive(block) {
    this.blocks.push(block);
    if (!this.isRecording) this.blocks = this.blocks.slice(-Math.ceil(MARGIN_SECONDS * this.sampleRate / block.length));
    this.onPeak(block.reduce((peak, sample) => Math.max(peak, Math.abs(sample)), 0));
  }

  start() {
    this.isRecording = true;
  }

  /** Gives the take's samples, as a Blob of 32-bit floats. */
  async stop() {
    await pause(MARGIN_SECONDS);
    const sound = new Blob(this.blocks);
    this.isRecording = false;
    this.blocks = [];
    return sound;
  }
}
