// Sends a shape of traffic to every algorithm. Times are milliseconds from a window boundary.
import { Chart } from './plot.js';
import { Server } from './server.js';

const ALGORITHMS = [
  { name: 'sliding-window', promise: 'The default. Never over the limit in any span of one window.' },
  { name: 'sliding-window-log', promise: 'The same, exact at any limit. Its state grows with the limit.' },
  { name: 'sliding-window-counter', promise: 'Estimates from two counters, so it can pass the limit.' },
  { name: 'fixed-window', promise: 'One counter. Up to twice the limit across a boundary.' },
  { name: 'token-bucket', promise: 'Allows a burst and refills evenly, so one window can pass the limit.' },
  { name: 'leaky-bucket', promise: 'Holds requests and releases them evenly spaced.', paces: true },
  { name: 'anchored-window', promise: 'This application’s own bean: the first request opens a window.' },
];

const HEADERS = ['X-RateLimit-Limit', 'X-RateLimit-Remaining', 'X-RateLimit-Reset', 'Retry-After'];
const BURST_GAP = 100;
const NOTICEABLY_LATE = 150;

const series = (first, gap, length) => Array.from({ length }, (_, i) => first + i * gap);

const SHAPES = {
  steady: ({ limit, windowMillis }) => series(200, windowMillis / limit / 1.6, limit * 3),
  burst: ({ limit }) => series(200, BURST_GAP, limit * 2 + 2),
  boundary: ({ limit }) => [
    ...series(-(limit + 3) * BURST_GAP, BURST_GAP, limit + 1),
    ...series(2 * BURST_GAP, BURST_GAP, limit + 1),
  ],
};

const element = id => document.getElementById(id);
const buttons = document.querySelectorAll('#shapes button');
const chart = new Chart(ALGORITHMS);
let current;

/** `state` is running, done or incomplete. */
function say(state, text) {
  document.body.dataset.state = state;
  element('status').textContent = text;
}

async function fetchState(server) {
  const state = JSON.parse((await server.get('playground')).text);
  element('quota').textContent = `Each allows ${state.limit} requests in ${state.windowMillis / 1000} seconds.`;
  if (!state.storeUp) element('store-down').hidden = false;
  return state;
}

/** The times come from the server, since a request can reach it late. */
async function request(server, { name, paces }, key, boundary) {
  const { response: { ok, status, headers } } = await server.get(`playground/${name}?run=${key}`, [429]);
  // A bucket that paces holds every request but one that finds it empty.
  const held = paces && headers.get('X-RateLimit-Limit') - headers.get('X-RateLimit-Remaining') > 1;
  const shown = HEADERS.filter(header => headers.has(header)).map(header => `${header}: ${headers.get(header)}`);
  return {
    outcome: !ok ? 'refused' : held ? 'delayed' : 'admitted',
    arrived: headers.get('X-Arrived') - boundary,
    served: headers.get('X-Served') - boundary,
    headers: [`HTTP ${status}`, ...shown].join('\n'),
  };
}

async function layOut(server, shape) {
  const state = await fetchState(server);
  const times = shape(state);
  chart.span(Math.min(0, times[0]) - 250, times.at(-1) + state.windowMillis, state.windowMillis);
  return { ...state, times };
}

async function play(server, shape) {
  const { now, windowMillis, times } = await layOut(server, shape);
  // The first boundary that leaves time for the first request.
  const boundary = Math.ceil((now - times[0]) / windowMillis) * windowMillis;
  const zero = performance.now() + boundary - now;
  const key = Math.random().toString(36).slice(2);
  say('running', 'Waiting for the next window…');

  const lateness = [];
  for (const time of times) {
    await server.sleep(zero + time - performance.now());
    say('running', 'Sending…');
    for (const algorithm of ALGORITHMS) {
      const late = request(server, algorithm, key, boundary).then(answer => {
        chart.add(algorithm.name, answer);
        return answer.arrived - time;
      });
      late.catch(() => {}); // the next sleep, or the wait for all, reports it
      lateness.push(late);
    }
  }
  const latest = Math.round(Math.max(...await Promise.all(lateness)));
  await fetchState(server);
  const timing = ` The timing was off: some reached the server ${latest} ms late. Each mark stands where it arrived.`;
  return `Sent ${times.length} requests to each algorithm.${latest > NOTICEABLY_LATE ? timing : ''}`;
}

/** Cancels and clears what went before. `work` gives the text to end with. */
async function start(work) {
  current?.stop();
  const server = (current = new Server(silent => (element('silent').hidden = !silent)));
  chart.clear();
  document.querySelectorAll('.notice').forEach(notice => (notice.hidden = true));
  say('running', 'Asking the server…');
  const [state, text] = await work(server).then(
    text => ['done', text],
    error => ['incomplete', `${error.message} This run is incomplete.`]);
  if (server === current) {
    element('silent').hidden = true;
    say(state, text);
  }
}

buttons.forEach(button =>
  button.addEventListener('click', () => {
    buttons.forEach(each => (each.ariaPressed = each === button));
    start(server => play(server, SHAPES[button.id]));
  }));

start(server => layOut(server, SHAPES.steady).then(() => 'Pick a traffic shape.'));
