// The composed tree: walking it, naming its nodes, and what of it a person can see.

/** @type {WeakMap<Element, ShadowRoot>} Closed roots, which only Go can discover. */
const closedRoots = new WeakMap();

/** @type {Map<string, Map<any, any>>} What has been computed during this call from Go. */
let memos = new Map();

/**
 * @template K, V
 * @param {string} name
 * @param {K} key
 * @param {(key: K) => V} compute
 * @returns {V}
 */
function cached(name, key, compute) {
  let cache = memos.get(name);
  if (!cache) memos.set(name, (cache = new Map()));
  let value = cache.get(key);
  if (value === undefined) cache.set(key, (value = compute(key)));
  return value;
}

/**
 * A form's fields hide its own properties, so those that a field may be named like are read through their getters.
 * @template T
 * @template {keyof T} K
 * @param {{prototype: T}} type @param {K} name @returns {(node: T) => T[K]}
 */
const getterOf = (type, name) => Function.prototype.call.bind(/** @type {Function} */ (Object.getOwnPropertyDescriptor(type.prototype, name)?.get));
const nodeTypeOf = getterOf(Node, 'nodeType');
const parentNodeOf = getterOf(Node, 'parentNode');
const parentElementOf = getterOf(Node, 'parentElement');
const childNodesOf = getterOf(Node, 'childNodes');
const childElementsOf = getterOf(Element, 'children');
const attributesOf = getterOf(Element, 'attributes');
/** @param {Element} el @param {string} selector */
const matches = (el, selector) => Element.prototype.matches.call(el, selector);

/** @param {Element} el */
const styleOf = (el) => cached('style', el, (e) => getComputedStyle(e));
/** @param {Element} el */
const shadowOf = (el) => el.shadowRoot ?? closedRoots.get(el);
/** @param {Element} el @param {string} name */
const attr = (el, name) => el.getAttribute(name) ?? (name.startsWith('aria-') ? implied(el, name) : '');
/** @param {string | null | undefined} text */
const tidy = (text) => (text ?? '').replace(/[\u200b\u00ad\ufeff\p{Bidi_Control}]/gu, '').replace(/\s+/g, ' ').trim();
/** @param {string} text @param {number} most */
const clip = (text, most) => (text.length > most ? text.slice(0, most - 1).toWellFormed() + '…' : text);
/** @param {Node} node @returns {node is Element} */
const isElement = (node) => nodeTypeOf(node) === Node.ELEMENT_NODE;

const UNRENDERED = new Set(['script', 'style', 'template', 'noscript', 'head', 'title', 'meta', 'link', 'defs', 'desc']);

/**
 * The children as they are rendered: a host's shadow tree, a slot's assigned nodes.
 * @param {Element} el
 * @returns {Node[]}
 */
function childrenOf(el) {
  if (el instanceof HTMLSlotElement) {
    const assigned = el.assignedNodes();
    if (assigned.length) return assigned;
  }
  const children = [];
  for (let child = (shadowOf(el) ?? el).firstChild; child; child = child.nextSibling) children.push(child);
  return children;
}

/** @param {Node} node @returns {Element | null} */
function parentOf(node) {
  const parent = /** @type {Element} */ (node).assignedSlot ?? parentNodeOf(node);
  if (parent instanceof ShadowRoot) return parent.host;
  if (!parent || !isElement(parent)) return null;
  const closed = closedRoots.get(parent);
  return (closed && [...closed.querySelectorAll('slot')].find((slot) => slot.assignedNodes().includes(node))) ?? parent;
}

/** parentOf, for walks that pass the same ancestors many times. @param {Element} el */
const knownParentOf = (el) => cached('parent', el, parentOf);

/**
 * The element itself or its nearest ancestor that passes the test.
 * @param {Element | null} el
 * @param {(el: Element) => unknown} test
 */
function climb(el, test) {
  while (el && !test(el)) el = parentOf(el);
  return el;
}

/** @param {Element} outer @param {Element | null} inner */
const holds = (outer, inner) => Boolean(climb(inner, (el) => el === outer));

/**
 * Every element under a root, through shadow roots, in document order.
 * @param {Document | Element | ShadowRoot} root
 * @param {Element[]} found
 */
function elementsIn(root, found = []) {
  const own = root instanceof Element && shadowOf(root);
  if (own) elementsIn(own, found);
  if (root instanceof ShadowRoot) watchRoot(root);
  const all = root.querySelectorAll('*');
  for (let i = 0; i < all.length; i++) {
    const el = all[i];
    found.push(el);
    const shadow = shadowOf(el);
    if (shadow) elementsIn(shadow, found);
  }
  return found;
}

const allElements = () => cached('all', document, (doc) => elementsIn(doc));

/** @type {WeakMap<Element, number>} */
const ids = new WeakMap();
/** @type {Map<number, WeakRef<Element>>} */
const elements = new Map();

/** The number by which Go knows an element. @param {Element} el */
function idOf(el) {
  let id = ids.get(el);
  if (!id) {
    ids.set(el, (id = elements.size + 1));
    elements.set(id, new WeakRef(el));
  }
  return id;
}

class Gone extends Error {}

/** @param {number} id */
function elementOf(id) {
  const el = elements.get(id)?.deref();
  if (!el?.isConnected) throw new Gone();
  return el;
}

/**
 * Whether a rendered element is clipped to nothing or parked outside the page, as a collapsed panel,
 * a closed drawer or a text for screen readers is.
 * @param {Element | null} el
 * @returns {boolean}
 */
function isConcealed(el) {
  if (!el || el === document.body || el === document.documentElement) return false;
  return cached('concealed', el, () => {
    const { position, overflowX, overflowY, display } = styleOf(el);
    const clips = (overflowX !== 'visible' || overflowY !== 'visible') && display !== 'inline' && display !== 'contents';
    const placed = position === 'fixed' || position === 'absolute';
    if (clips || placed) {
      const box = el.getBoundingClientRect();
      if (clips && ((overflowX !== 'visible' && box.width <= 1) || (overflowY !== 'visible' && box.height <= 1))) return true;
      if (position === 'fixed') return box.width > 0 && box.height > 0 && (box.right <= 0 || box.bottom <= 0 || box.left >= innerWidth || box.top >= innerHeight);
      if (placed && box.width > 0 && box.height > 0 && (box.right + scrollX <= 0 || box.bottom + scrollY <= 0) && !climb(el, (e) => e !== document.scrollingElement && (e.scrollLeft || e.scrollTop))) return true;
    }
    return isConcealed(position === 'absolute' && el instanceof HTMLElement ? el.offsetParent : parentOf(el));
  });
}

/** @param {Node} node */
function textRects(node) {
  const range = document.createRange();
  range.selectNodeContents(node);
  return [...range.getClientRects()];
}

/**
 * The rectangles that an element paints: its own, or else those of what is in it.
 * @param {Element} el
 * @returns {DOMRect[]}
 */
function rectsOf(el) {
  if (el instanceof HTMLAreaElement) return areaRects(el);
  const solid = (/** @type {DOMRect} */ rect) => rect.width > 0 && rect.height > 0;
  const own = [...el.getClientRects()].filter(solid);
  if (own.length || styleOf(el).display === 'none') return own;
  return childrenOf(el).flatMap((child) => (isElement(child) ? rectsOf(child) : textRects(child).filter(solid)));
}

/** @param {HTMLAreaElement} area */
function imageOf(area) {
  const name = area.closest('map')?.name;
  return [...document.images].find((image) => image.useMap === `#${name}`);
}

/** @param {HTMLAreaElement} area */
function areaRects(area) {
  const box = imageOf(area)?.getBoundingClientRect();
  if (!box?.width) return [];
  let coords = area.coords.split(/[\s,]+/).map(Number);
  if (coords.length < 3) return [box];
  if (area.shape.startsWith('circ')) coords = [coords[0] - coords[2], coords[1] - coords[2], coords[0] + coords[2], coords[1] + coords[2]];
  const xs = coords.filter((_, i) => i % 2 === 0);
  const ys = coords.filter((_, i) => i % 2 === 1);
  const [x, y] = [Math.min(...xs), Math.min(...ys)];
  return [new DOMRect(box.x + x, box.y + y, Math.max(...xs) - x, Math.max(...ys) - y)];
}

/** @param {Element} el @returns {boolean} */
function isShown(el) {
  return cached('shown', el, () => {
    if (el instanceof HTMLAreaElement) return areaRects(el).length > 0;
    const select = el instanceof HTMLOptionElement && el.closest('select');
    if (select) return isShown(select);
    if (!el.checkVisibility({ visibilityProperty: true })) {
      if (styleOf(el).display !== 'contents' || styleOf(el).visibility !== 'visible') return false;
    }
    const { width, height } = el.getBoundingClientRect(); // far cheaper than its rectangles, and most often enough
    const paints = (width > 0 && height > 0) || rectsOf(el).length > 0;
    // An editor's own text area is a speck, and still takes the keys.
    return paints && !isConcealed(el.localName === 'textarea' || el.localName === 'input' ? parentOf(el) : el);
  });
}

/** Whether it can be operated: a styled checkbox or select is hidden, and its label stands in for it. @param {Element} el */
function isReachable(el) {
  const styled = () => isToggleInput(el) || (el instanceof HTMLSelectElement && el.checkVisibility({ visibilityProperty: true }));
  return isShown(el) || (styled() && labelsOf(el).some(isShown)) || (isEditorInput(el) && el.checkVisibility()) || Boolean(thumbOf(el));
}

/** What is drawn for a range input that is there only for the keyboard and screen readers. @param {Element} el */
function thumbOf(el) {
  if (!(el instanceof HTMLInputElement) || el.type !== 'range') return null;
  if (isShown(el) || !el.checkVisibility({ visibilityProperty: true })) return null;
  const thumb = parentOf(parentOf(el) ?? el);
  return thumb && isShown(thumb) ? thumb : null;
}

/** @param {Element} el @returns {el is HTMLInputElement} */
const isToggleInput = (el) => el instanceof HTMLInputElement && (el.type === 'checkbox' || el.type === 'radio');

/** Whether it is the hidden input of a code editor. @param {Element} el */
function isEditorInput(el) {
  if (/** @type {any} */ (el).editContext) return true;
  return el instanceof HTMLTextAreaElement && Boolean(parentOf(el)) && el.checkVisibility() &&
    (el.offsetWidth <= 4 || el.offsetHeight <= 4 || styleOf(el).opacity === '0' || isConcealed(parentOf(el)) || Boolean(el.closest('.monaco-editor')));
}

/** Whether it is fully transparent, and not fading in. @param {Element | null} el @returns {boolean} */
function isTransparent(el) {
  if (!el) return false;
  return cached('transparent', el, () => (styleOf(el).opacity === '0' && !el.getAnimations().length) || isTransparent(parentOf(el)));
}

/** @param {Element} el */
function isDisabled(el) {
  const control = el instanceof HTMLLabelElement ? (el.control ?? el) : el;
  return matches(control, ':disabled') || Boolean(climb(el, (e) => attr(e, 'aria-disabled') === 'true'));
}

/** Whether the text directly in an element can be seen. @param {Element} el */
function showsText(el) {
  return styleOf(el).visibility === 'visible' && !isConcealed(el) && !isTransparent(el);
}

/** The rendered children of an element, without those that are never shown. @param {Element} el */
function shownChildren(el) {
  if (el instanceof HTMLDetailsElement && !el.open) return [...childElementsOf(el)].filter((child) => child.localName === 'summary');
  if (styleOf(el).contentVisibility === 'hidden' || ['iframe', 'select', 'textarea', 'video', 'audio'].includes(el.localName)) return [];
  return childrenOf(el).filter((child) =>
    isElement(child) ? !UNRENDERED.has(child.localName) && styleOf(child).display !== 'none' : nodeTypeOf(child) === Node.TEXT_NODE);
}

/** @param {Element} el */
const isInline = (el) => el.localName !== 'br' && ['inline', 'contents', 'ruby'].includes(styleOf(el).display);

/**
 * The text that a person sees in an element.
 * @param {Element} root
 * @param {boolean} styled with text-transform applied
 */
function visibleText(root, styled = false) {
  let text = '';
  const visit = (/** @type {Element} */ el) => {
    if (el instanceof HTMLSelectElement && isShown(el)) text += [...el.selectedOptions].map((option) => option.label).join(' ');
    if (el instanceof HTMLInputElement && BUTTON_TYPES.has(el.type) && isShown(el)) text += el.value;
    for (const child of shownChildren(el)) {
      if (isElement(child)) {
        const gap = isInline(child) ? '' : ' ';
        text += gap;
        visit(child);
        text += gap;
      } else if (showsText(el)) {
        const data = child.nodeValue ?? '';
        const transform = styled ? styleOf(el).textTransform : '';
        text += transform === 'uppercase' ? data.toUpperCase() : transform === 'lowercase' ? data.toLowerCase() : data;
      }
    }
  };
  if (styleOf(root).display !== 'none' && (root.checkVisibility() || styleOf(root).display === 'contents')) visit(root);
  return tidy(text);
}

/** A lazy frame has no document until it is scrolled to, so nothing in it could be found. */
function wakeLazyFrames() {
  for (const frame of document.querySelectorAll('iframe[loading=lazy]')) {
    if (isShown(frame)) frame.setAttribute('loading', 'eager');
  }
}
