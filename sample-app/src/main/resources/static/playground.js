// Sends a shape of traffic to every algorithm. Times are milliseconds from a window boundary.
import { Row, Timeline } from './plot.js';

const ALGORITHMS = [
  { name: 'sliding-window', promise: 'The default. Never over the limit in any span of one window.' },
  { name: 'sliding-window-log', promise: 'The same, exact at any limit. Its state grows with the limit.' },
  { name: 'sliding-window-counter', promise: 'Estimates from two counters, so it can pass the limit.' },
  { name: 'fixed-window', promise: 'One counter. Up to twice the limit across a boundary.' },
  { name: 'token-bucket', promise: 'Allows a burst, then refills at an even rate.' },
  { name: 'leaky-bucket', promise: 'Holds requests and releases them evenly spaced.', paces: true },
  { name: 'anchored-window', promise: 'This application’s own bean: the first request opens a window.' },
];

const HEADERS = ['X-RateLimit-Limit', 'X-RateLimit-Remaining', 'X-RateLimit-Reset', 'Retry-After'];
const BURST_GAP = 100;

const series = (first, gap, length) => Array.from({ length }, (_, i) => first + i * gap);

const SHAPES = {
  steady: ({ limit, windowMillis }) => series(200, windowMillis / limit / 1.6, limit * 3),
  burst: ({ limit }) => series(200, BURST_GAP, limit * 2 + 2),
  boundary: ({ limit }) => [
    ...series(-(limit + 3) * BURST_GAP, BURST_GAP, limit + 1),
    ...series(2 * BURST_GAP, BURST_GAP, limit + 1),
  ],
};

const status = document.querySelector('#status');
const buttons = document.querySelectorAll('#shapes button');
const rows = ALGORITHMS.map(algorithm => new Row(algorithm));

const sleep = millis => new Promise(wake => setTimeout(wake, millis));

async function fetchQuota() {
  const response = await fetch('playground');
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  const quota = await response.json();
  document.querySelector('#quota').textContent =
    `Each allows ${quota.limit} requests in ${quota.windowMillis / 1000} seconds.`;
  return quota;
}

/** A clock that reads 0 at the first window boundary that leaves time for the first request. */
function clockFor({ now, windowMillis }, first) {
  const boundary = Math.ceil((now - first) / windowMillis) * windowMillis;
  const zero = performance.now() + boundary - now;
  return () => performance.now() - zero;
}

async function request({ name, paces }, run, clock) {
  const sent = clock();
  // Without no-store the browser sends requests for one URL one after another.
  const response = await fetch(`playground/${name}?run=${run}`, { cache: 'no-store' });
  const answered = clock();
  await response.text();
  if (!response.ok && response.status !== 429) throw new Error(`${name} answered ${response.status}`);
  // A bucket that paces holds every request but one that finds it empty.
  const used = response.headers.get('X-RateLimit-Limit') - response.headers.get('X-RateLimit-Remaining');
  const held = paces && used > 1;
  const headers = HEADERS.filter(header => response.headers.has(header))
    .map(header => `${header}: ${response.headers.get(header)}`);
  return {
    outcome: !response.ok ? 'refused' : held ? 'delayed' : 'admitted',
    sent,
    answered,
    headers: [`HTTP ${response.status}`, ...headers].join('\n'),
  };
}

function layOut(times, { windowMillis }) {
  const timeline = new Timeline(Math.min(0, times[0]) - 250, times.at(-1) + windowMillis, windowMillis);
  timeline.label(document.querySelector('#axis'));
  rows.forEach(row => row.clear(timeline));
}

async function play(shape) {
  const quota = await fetchQuota();
  const times = shape(quota);
  const clock = clockFor(quota, times[0]);
  const run = Math.random().toString(36).slice(2);
  layOut(times, quota);
  status.textContent = 'Waiting for the next window…';

  const answers = [];
  for (const time of times) {
    await sleep(time - clock());
    status.textContent = 'Sending…';
    answers.push(...ALGORITHMS.map(async (each, i) => rows[i].add(await request(each, run, clock))));
  }
  await Promise.all(answers);
  status.textContent = `Sent ${times.length} requests to each algorithm.`;
}

/** One thing at a time, since two runs would compete for the browser's six connections. */
async function exclusively(work) {
  buttons.forEach(button => (button.disabled = true));
  await work().catch(error => (status.textContent = `Failed: ${error.message}`));
  buttons.forEach(button => (button.disabled = false));
}

buttons.forEach(button =>
  button.addEventListener('click', () => {
    buttons.forEach(each => (each.ariaPressed = each === button));
    exclusively(() => play(SHAPES[button.id]));
  }));

exclusively(async () => {
  const quota = await fetchQuota();
  layOut(SHAPES.steady(quota), quota);
});
