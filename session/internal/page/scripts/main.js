// What Go can call. It runs in an isolated world: the page can neither see it nor change its built-ins.

/** @type {Record<string, (...args: any[]) => unknown>} */
const api = {
  aim, alerts, arm, awaitTimers, choose, focus, frameCover, inventory, optionsOf, placedTexts, query, scroll,
  setValue, settle, sight, snapshot, sweep, tookDrag,
  watch, unwatch, startCapture, stopCapture, nextFrame, nextBox,
  isDormant, lateTimers, leaveFilter, searchOf, seedStorage, showsBeside,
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
  /** Sends a request. Bodies are in Base64, and a text's is in UTF-8 whatever it came in. */
  read: async (method, url, headers, sent) => {
    const body = sent ? Uint8Array.from(atob(sent), (byte) => byte.charCodeAt(0)) : null;
    const response = await fetch(url, { method, headers, body, credentials: 'include', cache: 'no-store' })
      .catch(() => fetch(url, { method, headers, body, cache: 'no-store' })); // an API that is open to all takes no cookies
    const type = response.headers.get('content-type') ?? '';
    const charset = /charset="?([\w-]+)/i.exec(type)?.[1];
    const bytes = await response.arrayBuffer();
    const reader = new FileReader();
    reader.readAsDataURL(new Blob([charset && !/^(utf-?8|binary)$/i.test(charset) ? new TextDecoder(charset).decode(bytes) : bytes]));
    await new Promise((resolve) => (reader.onloadend = resolve));
    return { status: response.status, type, redirected: response.redirected ? response.url : '', body: String(reader.result).split(',')[1] };
  },
};

/** @type {any} */ (globalThis).edgepilot = {
  /** @param {string} name @param {unknown[]} args */
  async call(name, args) {
    memos = new Map();
    watchRoot(document);
    changeWanted = true;
    try {
      return JSON.stringify({ value: await api[name](...args) });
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
