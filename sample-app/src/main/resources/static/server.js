// Calls the server for one run, and notices when it stops answering.

const SILENT_AFTER = 1200;
const GIVE_UP_AFTER = 10_000;

export class Server {
  #stop = new AbortController();
  #waiting = 0;
  #timers = [];

  /** `onSilence` gets true when calls have waited too long for any answer, and false on an answer. */
  constructor(onSilence) {
    this.onSilence = onSilence;
  }

  /** Ends the calls in flight, and fails all later ones. The first reason stands. */
  stop(reason) {
    this.#stop.abort(reason);
    this.#timers.forEach(clearTimeout);
  }

  /** Gives the response and its text. Any failure stops the whole run. */
  async get(url, accepted = []) {
    const { signal } = this.#stop;
    signal.throwIfAborted();
    if (this.#waiting++ === 0) this.#watch();
    try {
      // Without no-store the browser sends requests for one URL one after another.
      const response = await fetch(url, { cache: 'no-store', signal });
      const text = await response.text();
      if (response.ok || accepted.includes(response.status)) {
        signal.throwIfAborted();
        this.#waiting--;
        this.#watch();
        this.onSilence(false);
        return { response, text };
      }
      this.stop(new Error(`The server answered ${response.status}.`));
    } catch {
      this.stop(new Error('The server cannot be reached.'));
    }
    throw signal.reason;
  }

  /** Fails as soon as the run is stopped. */
  sleep(millis) {
    const { signal } = this.#stop;
    return new Promise((wake, fail) => {
      signal.throwIfAborted();
      signal.addEventListener('abort', () => fail(signal.reason));
      setTimeout(wake, millis);
    });
  }

  #watch() {
    this.#timers.forEach(clearTimeout);
    this.#timers = this.#waiting === 0 ? [] : [
      setTimeout(() => this.onSilence(true), SILENT_AFTER),
      setTimeout(() => this.stop(new Error('The server cannot be reached.')), GIVE_UP_AFTER),
    ];
  }
}
