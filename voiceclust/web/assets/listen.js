// The box for typing and listening. Its markup is the macro in listen.html.

export class ListenBox {
  /**
   * `speak(text, signal)` gives {sound, words, note}: a Blob; optionally each word's {offsets, start, end}, as in
   * `Speech.words`; and optionally a remark to show. With `onWord(word, button)`, the words are buttons.
   */
  constructor({ speak, onWord = null }) {
    this.speak = speak;
    this.onWord = onWord;
    this.form = document.getElementById("listen");
    this.input = this.form.querySelector("textarea");
    this.message = this.form.querySelector(".message");
    this.spoken = this.form.querySelector(".spoken");
    this.audio = this.form.querySelector("audio");
    this.words = [];
    this.form.addEventListener("submit", event => {
      event.preventDefault();
      this.say(this.input.value);
    });
    this.input.addEventListener("keydown", event => {
      // An input method uses Enter to accept its characters.
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      this.form.requestSubmit();
    });
    this.audio.addEventListener("play", () => this.followSound());
  }

  /** Speaks a text, in place of any that is under way. Gives what `speak` gave, or null if it failed. */
  async say(text) {
    this.request?.abort();
    const { signal } = (this.request = new AbortController());
    this.audio.pause();
    if (!text.trim()) return this.tell("Type some words first.");
    this.form.classList.add("busy");
    try {
      const speech = await this.speak(text, signal);
      if (signal.aborted) return null;
      this.show(text, speech);
      return speech;
    } catch (error) {
      return signal.aborted ? null : this.tell(error.message, "bad");
    } finally {
      if (!signal.aborted) this.form.classList.remove("busy");
    }
  }

  tell(text, kind = "") {
    this.form.classList.remove("busy");
    this.message.className = `message ${kind}`;
    this.message.textContent = text;
    return null;
  }

  show(text, { sound, words = [], note = "" }) {
    this.tell(note);
    this.showWords(text, words);
    URL.revokeObjectURL(this.audio.src);
    this.audio.src = URL.createObjectURL(sound);
    this.audio.hidden = false;
    // If the browser will not play unasked, the player's own button still works.
    this.audio.play().catch(() => {});
  }

  showWords(text, words) {
    // Python counts characters, where a JavaScript string counts an emoji as two.
    const characters = Array.from(text);
    let done = 0;
    this.words = [];
    this.spoken.replaceChildren();
    for (const word of words) {
      const [first, stop] = word.offsets;
      if (first < done) continue;
      const element = document.createElement(this.onWord ? "button" : "span");
      element.className = "word";
      element.textContent = characters.slice(first, stop).join("");
      if (this.onWord) {
        element.type = "button";
        element.addEventListener("click", () => this.onWord(word, element));
      }
      this.spoken.append(characters.slice(done, first).join(""), element);
      this.words.push({ word, element });
      done = stop;
    }
    this.spoken.append(characters.slice(done).join(""));
    this.spoken.hidden = !words.length;
  }

  followSound() {
    const { currentTime, paused } = this.audio;
    for (const { word, element } of this.words) {
      element.classList.toggle("heard", !paused && word.start <= currentTime && currentTime < word.end);
    }
    if (!paused) requestAnimationFrame(() => this.followSound());
  }
}
