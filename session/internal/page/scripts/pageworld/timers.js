// Chrome does not say that a page has set a timer, so this keeps count of those that follow an input.
// Our own world asks by an event whether a short one is pending, and which longer ones are.

(() => {
  const scope = /** @type {any} */ (globalThis);
  const { apply } = Reflect;
  const { setTimeout: later, Event, CustomEvent } = scope;
  const tell = dispatchEvent.bind(scope);
  /** The longest delays that count, in ms: a debounce of typing, and anything else. */
  const [LONGEST_TYPED, LONGEST] = [600, 350];
  /** The longest delay of a late timer, such as that of an Undo toast. */
  const LATEST = 10_000;
  /** The delay above which a timer that no press set is idle. */
  const IDLE = 1000;
  /** @typedef {{input: number, typed: boolean, direct?: boolean}} Cause direct: the handler of a press set it */
  /** @type {Map<number, {delay: number, due: number, direct: boolean}>} */
  const late = new Map();
  /** @type {Set<number>} The delays of all late timers so far. */
  const lateDelays = new Set();
  const now = Date.now.bind(Date);
  const isPress = () => Boolean(scope.event?.isTrusted && /click|^key|up$|down$|submit|change/.test(scope.event.type));
  const isLeaving = () => /^(change|blur|focusout)$/.test(scope.event?.type) && /^(text|email|url|tel|search|number)/.test(scope.event.target?.type);
  /** @type {Map<number, Cause>} */
  const pending = new Map();
  /** @type {Set<number>} The short intervals that are running. */
  const intervals = new Set();
  /** @type {Cause | null} That of the timer which is running. */
  let running = null;
  let [lastInput, typing, asked] = [0, false, false];

  const end = (/** @type {number} */ id) => {
    late.delete(id);
    if (!pending.delete(id) || !asked) return;
    asked = false;
    tell(new Event('edgepilot:timer-ended'));
  };

  for (const name of ['setTimeout', 'setInterval']) {
    scope[name] = new Proxy(scope[name], {
      apply(set, self, args) {
        const [callback, delay = 0] = args;
        const cause = running ?? { input: lastInput, typed: typing || isLeaving(), direct: isPress() };
        const counts = cause.typed ? delay <= LONGEST_TYPED : delay <= LONGEST && name === 'setTimeout';
        // A delay that is not round was worked out, as a cache's or a retry's is.
        const isLate = !counts && name === 'setTimeout' && delay <= LATEST && delay % 50 === 0 && cause.input > 0;
        const isFollowed = (counts || isLate) && typeof callback === 'function';
        const follow = (/** @type {unknown[]} */ ...given) => {
          running = pending.has(id) ? cause : { input: -1, typed: false }; // of an interval, only the first tick counts
          try {
            apply(callback, scope, given);
          } finally {
            running = null;
            end(id);
          }
        };
        const run = isFollowed ? follow : callback;
        const isIdle = name === 'setTimeout' && delay > IDLE && !cause.direct && typeof callback === 'function';
        // Its name shows in the stack of a request that it sends.
        const edgepilotIdle = (/** @type {unknown[]} */ ...given) => apply(run, scope, given);
        const id = apply(set, self, isFollowed || isIdle ? args.with(0, isIdle ? edgepilotIdle : run) : args);
        if (isFollowed && counts) pending.set(id, cause);
        if (isFollowed && isLate) {
          late.set(id, { delay: Number(delay), due: now() + Number(delay), direct: Boolean(cause.direct) });
          lateDelays.add(Number(delay));
        }
        if (name === 'setInterval' && delay <= LONGEST) intervals.add(id);
        return id;
      },
    });
  }
  for (const name of ['clearTimeout', 'clearInterval']) {
    scope[name] = new Proxy(scope[name], {
      apply(clear, self, args) {
        intervals.delete(args[0]);
        end(args[0]);
        return apply(clear, self, args);
      },
    });
  }

  // A move comes before each press. A listener for the press itself would make every button look wired.
  addEventListener('pointermove', () => lastInput++, true);
  for (const type of ['keydown', 'keyup', 'input', 'edgepilot:leave']) {
    addEventListener(type, () => {
      if (typing) return;
      lastInput += Number(type !== 'keyup');
      typing = true;
      later(() => (typing = false));
    }, true);
  }
  addEventListener('edgepilot:late', () => {
    const timers = [...late].map(([id, { delay, due, direct }]) => ({ id, delay, left: due - now(), direct }));
    tell(new CustomEvent('edgepilot:late-timers', { detail: JSON.stringify({ pending: timers, delays: [...lateDelays] }) }));
  });
  addEventListener('edgepilot:timers', (event) => {
    const which = /** @type {CustomEvent} */ (event).detail;
    asked = which === 'any' && pending.size + intervals.size > 0;
    for (const { input, typed } of pending.values()) asked ||= typed || (which === 'input' && input === lastInput);
    if (asked) event.preventDefault();
  });
})();
