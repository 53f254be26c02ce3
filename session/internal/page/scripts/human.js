// Capturing what a person does. Facts are taken before the page reacts, and only from trusted events.

const DRAG_DISTANCE = 10;
const HOVER_REVEALS_MS = 700;
const BLANK_CLICK_MS = 300;
const EDITING_KEYS = /^(Backspace|Delete|Home|End|Arrow(Left|Right)|Dead|Process|Unidentified|Insert)$/;
const MODIFIER_KEYS = /^(Shift|Control|Alt|AltGraph|Meta|CapsLock|NumLock)$/;

/** @type {AbortController | null} */
let capturing = null;

/** @param {Event} event */
function actorOf(event) {
  memos = new Map();
  const first = event.composedPath()[0];
  if (!(first instanceof Element)) return document.documentElement;
  if (event instanceof MouseEvent && shadowOf(first)) return elementAtPoint(event.clientX, event.clientY) ?? first;
  return closedRoots.has(first) ? (focusedElement() ?? first) : first;
}

/** @param {MouseEvent | KeyboardEvent} event */
const modifiersOf = (event) => ['Control', 'Alt', 'Meta', 'Shift'].filter((key) => event.getModifierState(key));

/** Follows the pointer, to learn which hover made which control appear. */
function trackHovers() {
  const shownControls = () => new Set(allElements().filter((el) => (isControl(el) || !el.firstElementChild) && el.checkVisibility({ visibilityProperty: true })));
  let shown = shownControls();
  /** @type {WeakMap<Element, Element>} */
  let revealedBy = new WeakMap();
  /** @type {{el: Element, at: number} | null} */
  let hovered = null;
  const isBeside = (/** @type {Element} */ a, /** @type {Element} */ b) => {
    const [p, q] = [a.getBoundingClientRect(), b.getBoundingClientRect()];
    return Math.max(p.left - q.right, q.left - p.right, 0) < 200 && Math.max(p.top - q.bottom, q.top - p.bottom, 0) < 400;
  };
  const sample = () => {
    memos = new Map();
    const now = shownControls();
    if (hovered && performance.now() - hovered.at < HOVER_REVEALS_MS) {
      for (const el of now) if (!shown.has(el) && isBeside(el, hovered.el) && !holds(el, hovered.el)) revealedBy.set(el, hovered.el);
    }
    shown = now;
  };
  return {
    sample,
    /** @param {Element} el */
    enter(el) {
      const opensMenus = el !== document.body && el !== document.documentElement && el.getBoundingClientRect().height < 150;
      hovered = opensMenus ? { el: subjectOf(el, 'pointer'), at: performance.now() } : null;
      sample();
    },
    /** The hovers that lead to an element, outermost first. They are then spent. @param {Element} el */
    take(el) {
      /** @type {Element[]} */
      const chain = [];
      const opener = (/** @type {Element} */ e) => revealedBy.get(e) ?? elementsIn(e).map((inner) => revealedBy.get(inner)).find((by) => by && !holds(e, by));
      for (let by = opener(el); by?.isConnected && chain.length < 4 && !chain.includes(by); by = opener(by)) chain.unshift(by);
      [revealedBy, hovered] = [new WeakMap(), null];
      return chain;
    },
  };
}

function startCapture() {
  if (capturing) return;
  const { signal } = (capturing = new AbortController());
  watchRoot(document);
  const hovers = trackHovers();
  /** @type {{el: Element, x: number, y: number, dragging?: boolean, toggle?: Element} | null} */
  let pressed = null;
  /** @type {{el: Element, value: string, sent: boolean, key: string, typed: boolean} | null} */
  let editing = null;
  /** @type {{el: Element, left: number, top: number, changes: number} | null} */
  let scrolled = null;
  /** @type {WeakMap<Element, number[]>} */
  const scrollPlaces = new WeakMap();
  let [wheelAt, inputAt] = [-Infinity, -Infinity];
  let lastWasPress = false;

  /** @param {string} action @param {Element | null} el @param {object} more */
  const send = (action, el, more = {}) => tell({ kind: 'human', action, survey: el && survey(null, el), ...more });
  /** A scroll is a step only if the page did something about it. */
  const flushScroll = () => {
    if (scrolled && changeCount > scrolled.changes && scrolled.el.isConnected) {
      const { el, left, top } = scrolled;
      send('scroll', el === document.scrollingElement ? null : el, { dx: Math.round(el.scrollLeft - left), dy: Math.round(el.scrollTop - top) });
    }
    scrolled = null;
  };
  /** @param {string} action @param {Element | null} el @param {object} [more] */
  const act = (action, el, more) => {
    flushScroll();
    for (const opener of hovers.take(el ?? document.createElement('p'))) if (action !== 'press') send('hover', opener);
    lastWasPress = action === 'press';
    if (editing && action !== 'fill') editing.sent = false;
    send(action, el, more);
  };
  /** @param {Element} el @param {boolean} keys */
  const sendValue = (el, keys) => {
    if (editing?.el !== el) editing = { el, value: '', sent: false, key: '', typed: false };
    const values = el instanceof HTMLSelectElement && el.multiple ? [...el.selectedOptions].map((option) => tidy(option.label)) : undefined;
    const more = { value: (editing.value = heldValue(el)), values, keys, secret: secretKindOf(el) };
    if (editing.sent) return send('refill', null, { ...more, focuses: idOf(el) });
    act('fill', el, more);
    editing.sent = true;
  };
  /** @param {string} type @param {(event: any, el: Element) => void} handle */
  const on = (type, handle) => addEventListener(type, (event) => {
    if (!event.isTrusted) return;
    try {
      handle(event, actorOf(event));
    } catch (error) {
      send('lost', null, { value: `a ${type} event (${error})` });
    }
  }, { capture: true, signal });

  on('pointerover', (event, el) => event.buttons || hovers.enter(el));
  on('pointerdown', (/** @type {PointerEvent} */ event, hit) => {
    inputAt = performance.now();
    pressed = null;
    const isPage = hit === document.documentElement;
    const [x, y] = isPage ? [event.clientX, event.clientY] : [event.offsetX, event.offsetY];
    if ((isPage || scrollsInside(hit)) && (x >= hit.clientWidth || y >= (isPage ? /** @type {Element} */ (document.scrollingElement) : hit).clientHeight)) {
      wheelAt = Infinity; // on a scroll bar, until the release
      return;
    }
    if (isPage) {
      nextChange(BLANK_CLICK_MS).then((changed) => changed && send('lost', null, { value: 'a click on the empty page, after which the page changed' }));
      return;
    }
    const el = subjectOf(hit, 'pointer');
    const field = el.closest('label') && !isControl(el) ? fieldOf(el) : el;
    if (isDisabled(el) || event.button > 2 || (event.button === 0 && (['select', 'set'].includes(methodOf(field)) || el.localName === 'option'))) return;
    pressed = { el, x: event.clientX, y: event.clientY };
    if (event.button === 0 && isToggleInput(field) && !modifiersOf(event).length) {
      pressed.toggle = field;
      return act('fill', field, { value: String(field.type === 'radio' || !field.checked) });
    }
    act('click', el, { button: ['left', 'middle', 'right'][event.button], modifiers: modifiersOf(event), focuses: methodOf(field) === 'text' && roleOf(field) !== 'combobox' ? idOf(field) : 0 });
  });
  on('dblclick', () => pressed && send('double', null));
  /** @param {MouseEvent} event */
  const endDrag = (event) => {
    const source = pressed?.el;
    pressed = null;
    const under = document.elementsFromPoint(event.clientX, event.clientY).find((el) => source && !holds(source, el) && styleOf(el).pointerEvents !== 'none');
    if (under && under !== document.body && under !== document.documentElement) send('drag', subjectOf(under, 'pointer'));
    else send('lost', null, { value: 'a drag that ended on no element' });
  };
  on('dragstart', () => pressed && (pressed.dragging = true));
  on('dragend', () => (pressed = null));
  on('drop', (event) => (pressed?.dragging ? endDrag(event) : send('lost', null, { value: 'a drop from outside the page' })));
  on('pointerup', (/** @type {PointerEvent} */ event, el) => {
    wheelAt = Math.min(wheelAt, performance.now());
    if (pressed?.toggle) return void (holds(pressed.el, el) || reaches(pressed.toggle, el) || send('cancel', null));
    if (!pressed || pressed.dragging || Math.hypot(event.clientX - pressed.x, event.clientY - pressed.y) < DRAG_DISTANCE || methodOf(pressed.el)) return;
    if (pressed.el.localName === 'canvas') send('lost', null, { value: 'the path drawn on a canvas' });
    else if (!(isControl(pressed.el) && roleOf(pressed.el) !== 'option' && holds(pressed.el, el) && styleOf(pressed.el).transform === 'none')) endDrag(event);
  });

  /** Looks at what the page made of the last key: a mask may take it itself, and a tag field may take the whole value. */
  const afterKey = () => {
    if (!editing?.key || heldValue(editing.el) === editing.value) return;
    const { el, key, typed } = editing;
    if (heldValue(el)) return sendValue(el, !typed);
    if (!typed) act('press', el, { key: key === ' ' ? 'Space' : key });
    else send('consumed', null);
    [editing, lastWasPress] = [null, false];
  };
  on('keydown', (/** @type {KeyboardEvent} */ event, el) => {
    inputAt = performance.now();
    if (editing?.el === el) afterKey(); // a fast typist's next key comes before the release
    if (MODIFIER_KEYS.test(event.key) || event.isComposing) return;
    const method = methodOf(el);
    const shortcut = (event.ctrlKey || event.metaKey) && !event.getModifierState('AltGraph');
    const printable = [...event.key].length === 1;
    if (['text', 'rich', 'editor'].includes(method)) {
      if (editing?.el !== el) editing = { el, value: heldValue(el), sent: false, key: '', typed: false };
      Object.assign(editing, { key: printable && !shortcut ? event.key : '', typed: false });
      if (EDITING_KEYS.test(event.key) || (printable && (!shortcut || /^[acvxyz]$/i.test(event.key)))) return void (lastWasPress = false);
    } else if (['select', 'set'].includes(method) && !['Tab', 'Enter', 'Escape'].includes(event.key)) {
      return;
    }
    const modifiers = modifiersOf(event).filter((key) => key !== 'Shift' || !printable || shortcut);
    act('press', el === document.body || el === document.documentElement ? null : el, { key: [...modifiers, event.key === ' ' ? 'Space' : event.key].join('+') });
  });
  on('beforeinput', (event, el) => {
    inputAt = performance.now();
    // The key made text, as Enter does in a text area, so it is part of the value.
    if (lastWasPress && (el.localName !== 'input' || event.inputType !== 'insertLineBreak')) send('retract', null);
    lastWasPress = false;
  });
  on('input', (_, el) => {
    const method = methodOf(el);
    if (method === 'toggle' || method === 'file') return;
    // A script can cause a trusted input event, but not the key or press before it.
    if (method !== 'select' && method !== 'set' && performance.now() - inputAt > 1000) {
      return send('lost', null, { value: `a value that the browser or the page put into ${describe(el)}` });
    }
    sendValue(el, false);
    if (editing) editing.typed = true;
  });
  on('keyup', (_, el) => editing?.el === el && afterKey());
  /** @type {any} */ (globalThis).navigation?.addEventListener('navigate', (/** @type {any} */ event) => {
    if (event.isTrusted && event.navigationType === 'traverse' && !event.userInitiated) send('traverse', null);
  }, { signal });
  on('change', (_, el) => {
    if (el instanceof HTMLInputElement && el.type === 'file' && el.files?.length) send('upload', el, { files: el.files.length });
  });

  addEventListener('wheel', (event) => {
    if (!event.isTrusted) return;
    wheelAt = performance.now();
    for (let el = /** @type {Element | null} */ (actorOf(event)); el; el = parentOf(el)) if (!scrollPlaces.has(el)) scrollPlaces.set(el, [el.scrollLeft, el.scrollTop]);
  }, { capture: true, passive: false, signal });
  on('scroll', (event) => {
    const el = event.target instanceof Element ? event.target : /** @type {Element} */ (document.scrollingElement);
    const [left, top] = scrollPlaces.get(el) ?? [0, 0];
    scrollPlaces.set(el, [el.scrollLeft, el.scrollTop]);
    if (performance.now() - wheelAt > 500 || scrolled?.el === el) return;
    flushScroll();
    scrolled = { el, left, top, changes: changeCount };
  });

  let sampleDue = false;
  const onChange = () => {
    if (!sampleDue) requestAnimationFrame(() => ((sampleDue = false), signal.aborted || hovers.sample()));
    sampleDue = true;
  };
  changeListeners.add(onChange);
  signal.onabort = () => {
    changeListeners.delete(onChange);
    flushScroll();
  };
}

function stopCapture() {
  capturing?.abort();
  capturing = null;
}
