// Chrome does not say that a page has set a timer, so this keeps count of the short ones that follow an input.
// awaitTimers, in our own world, asks by an event whether any is pending.

(() => {
  const scope = /** @type {any} */ (globalThis);
  const { apply } = Reflect;
  const { setTimeout: later, Event } = scope;
  const tell = dispatchEvent.bind(scope);
  /** The longest delays that count, in ms: a debounce of typing, and anything else. */
  const [LONGEST_TYPED, LONGEST] = [600, 350];
  /** @typedef {{input: number, typed: boolean}} Cause */
  /** @type {Map<number, Cause>} */
  const pending = new Map();
  /** @type {Set<number>} The short intervals that are running. */
  const intervals = new Set();
  /** @type {Cause | null} That of the timer which is running. */
  let running = null;
  let [lastInput, typing, asked] = [0, false, false];

  const end = (/** @type {number} */ id) => {
    if (!pending.delete(id) || !asked) return;
    asked = false;
    tell(new Event('edgepilot:timer-ended'));
  };

  for (const name of ['setTimeout', 'setInterval']) {
    scope[name] = new Proxy(scope[name], {
      apply(set, self, args) {
        const [callback, delay = 0] = args;
        const cause = running ?? { input: lastInput, typed: typing };
        const counts = cause.typed ? delay <= LONGEST_TYPED : delay <= LONGEST && name === 'setTimeout';
        const isFollowed = counts && typeof callback === 'function';
        const follow = (/** @type {unknown[]} */ ...given) => {
          running = pending.has(id) ? cause : { input: -1, typed: false }; // of an interval, only the first tick counts
          try {
            apply(callback, scope, given);
          } finally {
            running = null;
            end(id);
          }
        };
        const id = apply(set, self, isFollowed ? args.with(0, follow) : args);
        if (isFollowed) pending.set(id, cause);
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
  addEventListener('edgepilot:timers', (event) => {
    const which = /** @type {CustomEvent} */ (event).detail;
    asked = which === 'any' && pending.size + intervals.size > 0;
    for (const { input, typed } of pending.values()) asked ||= typed || (which === 'input' && input === lastInput);
    if (asked) event.preventDefault();
  });
})();
