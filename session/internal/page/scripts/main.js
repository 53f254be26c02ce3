// What Go can call. It runs in an isolated world: the page can neither see it nor change its built-ins.

/** @type {Record<string, (...args: any[]) => unknown>} */
const api = {
  aim, alerts, arm, awaitTimers, choose, focus, frameCover, inventory, optionsOf, placedTexts, query, scroll,
  setValue, settle, sight, snapshot, sweep, tookDrag,
  watch, unwatch, startCapture, stopCapture, nextFrame, nextBox,
  isBesideControl, restingPoint, isDormant, lateTimers, leaveFilter, searchOf, seedStorage, showsBeside,
  segments: (id) => segmentsOf(elementOf(id)),
  disarm: () => (armed = null),
  survey: (wanted, id) => survey(wanted, id ? elementOf(id) : null),
  subject: (id, purpose) => idOf(subjectOf(elementOf(id), purpose)),
  state: (id, attribute) => stateOf(elementOf(id), attribute),
  focused: () => (document.hasFocus() && focusedElement() !== document.body && focusedElement() ? idOf(/** @type {Element} */ (focusedElement())) : 0),
  texts: (styled) => (document.body ? visibleText(document.body, styled) : ''),
  about: () => ({ title: document.title, scrollX, scrollY, width: innerWidth, height: innerHeight }),
  stamp: () => ({
    additions: additionCount, changes: changeCount, scrolls: scrollCount, scrollX, scrollY, width: innerWidth, height: innerHeight,
  }),
  owner: (id) => {
    const el = elementOf(id);
    return { visible: isShown(el), title: tidy(attr(el, 'title') || attr(el, 'aria-label')), path: pathOf(el), order: [...document.querySelectorAll('iframe, frame')].indexOf(el) };
  },
  place: (id, show) => {
    if (show) reveal(elementOf(id), 'nearest');
    const { x, y, width: w, height: h } = elementOf(id).getClientRects().length ? elementOf(id).getBoundingClientRect() : (rectsOf(elementOf(id))[0] ?? new DOMRect());
    return { x, y, w, h };
  },
  closedCount: () => allElements().filter((el) => closedRoots.has(el)).length,
  /** The document's age, and whether a click on the element does something even with no listener. */
  clickFacts: (id) => {
    const el = elementOf(id);
    const form = /** @type {HTMLButtonElement} */ (el).form;
    const native = (!['button', 'tab', 'menuitem'].includes(roleOf(el)) && (isControl(el) || !isClickable(el))) || matches(el, 'summary, [popovertarget], [commandfor], [type=reset], [type=file]') ||
      Boolean(form && /** @type {HTMLButtonElement} */ (el).type === 'submit' && (form.hasAttribute('action') || form.hasAttribute('method')));
    return { age: performance.now(), native };
  },
  read: readAgain,
  send: sendOnce,
  dumpStorage,
};

/** @type {any} */ (globalThis).edgepilot = {
  /** @param {string} name @param {unknown[]} args @param {typeof answers} told */
  async call(name, args, told = {}) {
    memos = new Map();
    takeAnswers(told);
    watchRoot(document);
    changeWanted = true;
    try {
      const value = api[name](...args);
      const ask = LOOKS.has(name) && unsure.size ? [...unsure.values()].map(idOf) : undefined;
      return JSON.stringify({ ask, value: await value });
    } catch (error) {
      return JSON.stringify(error instanceof Gone ? { gone: true } : { error: error instanceof Error ? error.message : String(error) });
    } finally {
      memos = new Map();
    }
  },
  /** @param {number} id */
  element: (id) => elements.get(id)?.deref(),
  idOf,
  /** @param {ShadowRoot} root */
  adopt: (root) => void closedRoots.set(root.host, root),
  /** @param {string} attribute */
  configure: (attribute) => void (testIDAttribute = attribute),
};
