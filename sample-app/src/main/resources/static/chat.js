// Calls the metered endpoint as one caller, and shows that caller's quotas as the server reports them.

const POLL_EVERY = 300;
const POLL_TIMEOUT = 3000;
const WORDS_SHOWN = 14;

// Without cookies, or a visitor who has signed in would be counted as that user.
const AS_CALLER = { cache: 'no-store', credentials: 'omit', headers: { 'X-API-Key': Math.random().toString(36).slice(2) } };

const element = id => document.getElementById(id);
const number = value => value.toLocaleString('en');
const left = ({ limit, remaining }) => [remaining, `${number(remaining)} of ${number(limit)} left`];

/** For each rule of the endpoint: the bar's value, its text, and when the whole quota is back. */
const CARDS = {
  tokens: quota => [...left(quota), reset => `All back at ${reset.toLocaleTimeString()}.`],
  streams: ({ limit, remaining }) => [limit - remaining, `${limit - remaining} of ${limit} in flight`],
  monthly: quota => [...left(quota), reset => `All back on ${reset.toLocaleString()}.`],
};

/** The server leaves out a rule whose figures it does not know. */
function showCard(name, quota) {
  const card = element(name);
  const [value, text, back] = quota ? CARDS[name](quota) : [0, 'Unknown'];
  card.querySelector('output').textContent = text;
  Object.assign(card.querySelector('progress'), { max: quota?.limit || 1, value });
  const note = card.querySelector('span');
  if (note) note.textContent = quota?.remaining < quota?.limit ? back(new Date(quota.reset * 1000)) : '';
}

function showQuotas(rules) {
  Object.keys(CARDS).forEach(name => showCard(name, rules[name]));
  Object.entries(rules)
    .filter(([name]) => !(name in CARDS) && !/^(try|playground)-/.test(name))
    .forEach(([name, { limit, remaining }]) => {
      const row = element(`rule-${name}`) ?? Object.assign(element('others').insertRow(), { id: `rule-${name}` });
      [name, number(remaining), number(limit)].forEach((text, i) => ((row.cells[i] ?? row.insertCell()).textContent = text));
    });
}

async function poll() {
  try {
    if (!document.hidden) {
      const response = await fetch('rate_limit', { ...AS_CALLER, signal: AbortSignal.timeout(POLL_TIMEOUT) });
      showQuotas((await response.json()).rules);
      element('silent').hidden = true;
    }
  } catch {
    element('silent').hidden = false;
  }
  setTimeout(poll, POLL_EVERY);
}

/** Gives each server-sent event's data. */
async function* eventsOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (let chunk; !(chunk = await reader.read()).done;) {
    const events = (rest + chunk.value).split('\n\n');
    rest = events.pop();
    yield* events.map(event => event.replace(/^data: ?/, ''));
  }
}

async function refusalOf(response) {
  if (response.status !== 429) return `The server answered ${response.status}.`;
  const rules = (await response.json())['violated-policies'].join(' and ');
  return `429 from ${rules}. Retry in ${response.headers.get('Retry-After')} s.`;
}

async function call(tokens) {
  const row = element('call').content.firstElementChild.cloneNode(true);
  const [state, hangUp, answer] = row.children;
  const say = (className, text) => {
    row.className = className;
    state.textContent = text;
  };
  const connection = new AbortController();
  hangUp.addEventListener('click', () => connection.abort());
  element('calls').prepend(row);

  const words = [];
  try {
    const response = await fetch(`chat?tokens=${tokens}`, { ...AS_CALLER, signal: connection.signal });
    if (!response.ok) return say('refused', await refusalOf(response));
    say('delayed', 'Streaming…');
    for await (const word of eventsOf(response)) {
      words.push(word);
      answer.textContent = `${number(words.length)} tokens: ${words.slice(-WORDS_SHOWN).join(' ')}`;
    }
    say('admitted', `Settled at ${number(words.length)} tokens.`);
  } catch {
    if (connection.signal.aborted) say('', 'You hung up. The tokens made so far are charged.');
    else say('refused', 'The connection to the server failed.');
  } finally {
    hangUp.remove();
  }
}

document.querySelectorAll('#shapes button').forEach(button =>
  button.addEventListener('click', () => {
    const { tokens, calls = 1 } = button.dataset;
    for (let i = 0; i < calls; i++) call(tokens);
  }));

poll();
