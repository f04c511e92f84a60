// Draws the axis and one row per algorithm. Times are milliseconds from a window boundary.

const OUTCOMES = ['admitted', 'delayed', 'refused'];
const DELAY_LANES = 5;

function place(parent, className, position) {
  const element = parent.appendChild(document.createElement('span'));
  element.className = className;
  Object.entries(position).forEach(([name, value]) => element.style.setProperty(`--${name}`, value));
  return element;
}

export class Timeline {
  constructor(from, to, windowMillis) {
    Object.assign(this, { from, to, windowMillis });
  }

  share(time) {
    return Math.min(1, (time - this.from) / (this.to - this.from));
  }

  *ticks() {
    for (let time = Math.ceil(this.from / 1000) * 1000; time <= this.to; time += 1000) {
      yield { time, at: this.share(time), isBoundary: time % this.windowMillis === 0 };
    }
  }

  label(axis) {
    axis.replaceChildren();
    for (const { time, at, isBoundary } of this.ticks()) {
      place(axis, '', { at }).textContent = `${time / 1000} s${isBoundary ? ' · new window' : ''}`;
    }
  }
}

export class Row {
  constructor({ name, promise }) {
    const row = document.querySelector('#row').content.firstElementChild.cloneNode(true);
    row.id = name;
    row.querySelector('h2').textContent = name;
    row.querySelector('p').textContent = promise;
    this.plot = row.querySelector('.plot');
    this.counts = row.querySelector('.counts');
    this.headers = row.querySelector('pre');
    document.querySelector('main').append(row);
  }

  clear(timeline) {
    this.timeline = timeline;
    this.plot.replaceChildren();
    for (const { at, isBoundary } of timeline.ticks()) {
      place(this.plot, isBoundary ? 'boundary' : 'second', { at });
    }
    this.headers.textContent = '';
    this.showCounts();
  }

  add({ outcome, sent, answered, headers }) {
    const start = this.timeline.share(sent);
    const at = outcome === 'delayed' ? this.timeline.share(answered) : start;
    const lane = this.count('delayed') % DELAY_LANES;
    if (outcome === 'delayed') {
      place(this.plot, 'held delayed', { at: start, length: at - start, lane });
    }
    place(this.plot, `mark ${outcome}`, { at, lane }).title = headers;
    this.headers.textContent = headers;
    this.showCounts();
  }

  count(outcome) {
    return this.plot.querySelectorAll(`.mark.${outcome}`).length;
  }

  showCounts() {
    OUTCOMES.forEach(each => (this.counts.querySelector(`.${each}`).textContent = this.count(each)));
  }
}
