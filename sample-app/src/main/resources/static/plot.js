// Draws the axis and one row per algorithm. Times are milliseconds from a window boundary.

const OUTCOMES = ['admitted', 'delayed', 'refused'];
const DELAY_LANES = 5;
const MOST_LABELS = 9;

function setVariables(element, variables) {
  Object.entries(variables).forEach(([name, value]) => element.style.setProperty(`--${name}`, value));
}

function place(parent, tag, className, position) {
  const element = parent.appendChild(document.createElement(tag));
  element.className = className;
  setVariables(element, position);
  return element;
}

export class Chart {
  #main = document.querySelector('main');
  #axis = document.querySelector('#axis');

  constructor(algorithms) {
    this.rows = new Map(algorithms.map(algorithm => [algorithm.name, new Row(algorithm, this.#main)]));
  }

  clear() {
    this.rows.forEach(row => row.clear());
  }

  span(from, to, windowMillis) {
    Object.assign(this, { from, to, windowMillis });
    setVariables(this.#main, { from, to });
    this.#main.querySelectorAll('.tick').forEach(tick => tick.remove());
    const labelEvery = Math.ceil((to - from) / 1000 / MOST_LABELS) * 1000;
    for (let time = Math.ceil(from / 1000) * 1000; time <= to; time += 1000) {
      if (time % labelEvery === 0) place(this.#axis, 'span', 'tick', { time }).textContent = `${time / 1000} s`;
      const kind = time % windowMillis === 0 ? 'boundary' : 'second';
      this.rows.forEach(({ plot }) => plot.prepend(place(plot, 'span', `tick ${kind}`, { time })));
    }
  }

  /** A late answer stretches the axis. */
  add(algorithm, answer) {
    const time = answer.outcome === 'delayed' ? answer.served : answer.arrived;
    if (time > this.to) this.span(this.from, time + 250, this.windowMillis);
    this.rows.get(algorithm).add(time, answer);
  }
}

class Row {
  constructor({ name, promise }, parent) {
    const row = document.querySelector('#row').content.firstElementChild.cloneNode(true);
    row.id = name;
    row.querySelector('h2').textContent = name;
    row.querySelector('p').textContent = promise;
    this.plot = row.querySelector('.plot');
    this.counts = row.querySelector('.counts');
    this.response = row.querySelector('pre');
    // A mark is smaller than a finger. A key press has no position, and its mark has the focus.
    this.plot.addEventListener('click', click => click.detail > 0 && this.#nearest(click)?.focus());
    parent.append(row);
  }

  clear() {
    this.plot.querySelectorAll('.mark, .held').forEach(each => each.remove());
    this.response.textContent = '';
    this.response.classList.remove('chosen');
    this.#showCounts();
  }

  add(time, { outcome, arrived, headers }) {
    const lane = this.#marks('.delayed').length % DELAY_LANES;
    if (outcome === 'delayed') {
      place(this.plot, 'span', 'held delayed', { time: arrived, length: time - arrived, lane });
    }
    const mark = place(this.plot, 'button', `mark ${outcome}`, { time, lane });
    mark.title = headers;
    mark.ariaLabel = `${outcome} at ${(time / 1000).toFixed(1)} s`;
    mark.addEventListener('focus', () => this.#select(mark));
    if (!this.response.classList.contains('chosen')) this.response.textContent = headers;
    this.#showCounts();
  }

  #select(mark) {
    this.#marks().forEach(each => each.classList.toggle('selected', each === mark));
    this.response.textContent = mark.title;
    this.response.classList.add('chosen');
  }

  #nearest({ clientX, clientY }) {
    const distance = mark => {
      const { x, y, width, height } = mark.getBoundingClientRect();
      return Math.hypot(x + width / 2 - clientX, y + height / 2 - clientY);
    };
    return this.#marks().sort((a, b) => distance(a) - distance(b))[0];
  }

  #marks(kind = '') {
    return [...this.plot.querySelectorAll(`.mark${kind}`)];
  }

  #showCounts() {
    OUTCOMES.forEach(each => (this.counts.querySelector(`.${each}`).textContent = this.#marks(`.${each}`).length));
  }
}
