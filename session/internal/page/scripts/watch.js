// Telling Go when the page changes, so that it waits on events rather than on a clock.

/** @param {object} message */
function tell(message) {
  /** @type {any} */ (globalThis).edgepilotTell?.(JSON.stringify(message));
}

addEventListener('edgepilot:permission', async (event) => {
  const name = /** @type {CustomEvent} */ (event).detail;
  const status = await navigator.permissions.query({ name }).catch(() => null); // so a name that is none is not told
  if (status && status.state !== 'granted') tell({ kind: 'permission', name });
});

let [changeCount, additionCount] = [0, 0];
let changeWanted = false;
/** When the page last took input, and last changed. */
let [tookInputAt, changedAt] = [-Infinity, 0];
/** @type {WeakMap<Node, number>} When a script last moved an element by its style. */
const restyledAt = new WeakMap();
/** @type {WeakSet<Node>} Toggles whose aria-checked the page keeps up to date. */
const keepsAriaChecked = new WeakSet();
/** @type {Set<() => void>} */
const changeListeners = new Set();
/** @type {WeakSet<Node>} */
const watchedRoots = new WeakSet();
/** @type {WeakRef<ShadowRoot>[]} */
const shadowRoots = [];

const observer = new MutationObserver((records) => {
  changeCount++;
  changedAt = performance.now();
  if (records.some((record) => [...record.addedNodes].some(isElement))) additionCount++;
  for (const record of records) {
    if (record.attributeName === 'style') restyledAt.set(record.target, performance.now());
    if (record.attributeName === 'aria-checked') keepsAriaChecked.add(record.target);
  }
  for (const listener of [...changeListeners]) listener();
  if (changeWanted) tell({ kind: 'changed' });
  changeWanted = false;
});

/** @type {WeakSet<Node>} Fields that "Show password" has turned into plain ones. */
const wasPassword = new WeakSet();
const typeObserver = new MutationObserver((records) => {
  for (const record of records) if (record.oldValue === 'password') wasPassword.add(record.target);
});

/** @type {HTMLFormElement | null} The form that the latest input asked to submit. */
let submitted = null;

/** Tells of the first field that keeps such a form from being sent. @param {Event} event */
function noteRefusal(event) {
  const el = /** @type {HTMLInputElement} */ (event.target);
  if (event.type !== 'invalid') {
    const button = /** @type {HTMLButtonElement | null} */ (el.closest?.('button, input'));
    const submits = /** @type {KeyboardEvent} */ (event).key === 'Enter' || /submit|image/.test(button?.type ?? '');
    submitted = submits ? (button?.form ?? null) : null;
  } else if (submitted && el.form === submitted) {
    submitted = null;
    memos = new Map();
    const name = JSON.stringify(clip(nameOf(el) || attr(el, 'name'), 60));
    tell({ kind: 'invalid', name: `the field ${name} is invalid: ${JSON.stringify(clip(el.validationMessage ?? '', 200))}` });
  }
}

/** @param {Document | ShadowRoot} root */
function watchRoot(root) {
  if (watchedRoots.has(root)) return;
  watchedRoots.add(root);
  for (const type of ['click', 'keydown', 'invalid']) root.addEventListener(type, noteRefusal, true);
  if (root instanceof ShadowRoot) shadowRoots.push(new WeakRef(root));
  observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
  typeObserver.observe(root, { subtree: true, attributeFilter: ['type'], attributeOldValue: true });
}

/** Resolves to whether the page changed within the limit. @param {number} limit ms @returns {Promise<boolean>} */
function nextChange(limit) {
  return new Promise((resolve) => {
    const end = (/** @type {boolean} */ changed) => {
      changeListeners.delete(onChange);
      clearTimeout(timer);
      resolve(changed);
    };
    const onChange = () => end(true);
    const timer = setTimeout(end, limit, false);
    changeListeners.add(onChange);
  });
}

/** A frame that is off screen gets no animation frames, and one without scripts no timers either. */
function nextFrame() {
  return Promise.race([
    new Promise((resolve) => requestAnimationFrame(resolve)),
    /** @type {any} */ (globalThis).scheduler.postTask(() => {}, { delay: 50 }),
  ]);
}

/**
 * Whether a short timer is pending: one that typing set, one that the last input led to, or any.
 * @param {'typed' | 'input' | 'any'} which
 */
const hasTimers = (which) => !dispatchEvent(new CustomEvent('edgepilot:timers', { cancelable: true, detail: which }));

/** The longer timers that inputs have led to. */
function lateTimers() {
  let told = '{}';
  const take = (/** @type {Event} */ event) => (told = /** @type {CustomEvent} */ (event).detail);
  addEventListener('edgepilot:late-timers', take, { once: true });
  dispatchEvent(new Event('edgepilot:late'));
  return JSON.parse(told);
}

/** Whether the page has nothing under way that could soon make it act by itself. */
async function isDormant() {
  const before = changeCount;
  const isBusy = () => hasTimers('any') || document.getAnimations().some((animation) => animation.playState === 'running');
  if (isBusy()) return false;
  await nextFrame(); // what waits for a frame or a task has its turn
  await nextFrame();
  await nextIdle(50);
  return !isBusy() && changeCount === before;
}

/**
 * Waits for the short timers that the last input has led to, and resolves to whether there were any.
 * @param {boolean} onlyTyped those that typing set, such as a debounce
 * @param {number} limit ms
 */
async function awaitTimers(onlyTyped, limit) {
  const deadline = performance.now() + limit;
  let waited = false;
  for (; performance.now() < deadline && hasTimers(onlyTyped ? 'typed' : 'input'); waited = true) {
    await new Promise((resolve) => {
      addEventListener('edgepilot:timer-ended', resolve, { once: true });
      setTimeout(resolve, deadline - performance.now());
    });
  }
  return waited;
}

/** Resolves once the page has no other task to run, such as a slice of React's rendering. @param {number} limit ms */
function nextIdle(limit) {
  const { scheduler } = /** @type {any} */ (globalThis);
  return Promise.race([{ priority: 'background' }, { delay: Math.ceil(limit) }].map((when) => scheduler.postTask(() => {}, when)));
}

/**
 * Waits until the page has not changed for `quiet` ms and has no task or short timer left, for `limit` ms at most.
 * @param {number} quiet
 * @param {number} limit
 * @param {boolean} sinceInput the time since the input that has just come counts as quiet
 */
async function settle(quiet, limit, sinceInput) {
  const now = performance.now();
  let wait = sinceInput && now - tookInputAt < 2 * quiet ? quiet - (now - Math.max(tookInputAt, changedAt)) : quiet;
  tookInputAt = -Infinity;
  const left = () => Math.max(now + limit - performance.now(), 0);
  for (let busy = true; busy && left(); wait = quiet) {
    const before = changeCount;
    if (await nextChange(wait)) continue;
    await nextIdle(left());
    busy = await awaitTimers(false, left()) || changeCount !== before;
  }
}

/** @type {Map<number, () => void>} */
const watches = new Map();

/**
 * Reports each state that a part of the page goes through, however briefly.
 * @param {number} token
 * @param {{parts?: Part[], node?: number, attribute?: string}} subject the whole page if neither is given
 */
function watch(token, { parts, node, attribute }) {
  if (watches.has(token)) return;
  let last = '';
  const look = () => {
    memos = new Map();
    allElements(); // finds new shadow roots, and so watches them
    const pinned = node ? elements.get(node)?.deref() : null;
    const subjects = parts ? select(parts, document, true).found.filter(isReachable) : pinned?.isConnected ? [pinned] : node || !document.body ? [] : [document.body];
    const states = subjects.slice(0, 200).map((el) => stateOf(el, attribute));
    const now = JSON.stringify(states);
    if (now !== last) tell({ kind: 'seen', token, states, loading: document.readyState === 'loading' });
    last = now;
  };
  watches.set(token, look);
  changeListeners.add(look);
  watchRoot(document);
  if (document.body) look();
}

/** @param {number} token */
function unwatch(token) {
  const look = watches.get(token);
  if (look) changeListeners.delete(look);
  watches.delete(token);
}
