// The page as a person sees it: one line for each text, control and group.

/** @typedef {{depth: number, role: string, name: string, node?: number, identity?: string, value?: string, states?: string[], secret?: boolean}} Line */

const GROUP_ROLES = new Set(['dialog', 'alertdialog', 'navigation', 'form', 'table', 'grid', 'menu', 'menubar', 'tablist', 'tree', 'toolbar', 'radiogroup', 'listbox', 'status', 'alert']);
const MOST_OPTIONS = 25;

/** @param {Element} el */
function statesOf(el) {
  const states = [];
  const checked = checkedOf(el);
  if (checked === 'true') states.push(attr(el, 'aria-pressed') ? 'pressed' : 'checked');
  if (checked === 'mixed') states.push('mixed');
  if (matches(el, ':disabled') || attr(el, 'aria-disabled') === 'true') states.push('disabled');
  const expanded = el.localName === 'summary' ? String(parentElementOf(el)?.hasAttribute('open')) : attr(el, 'aria-expanded');
  if (expanded === 'true') states.push('expanded');
  if (attr(el, 'aria-selected') === 'true') states.push('selected');
  if (!['', 'false'].includes(attr(el, 'aria-current'))) states.push('current');
  if (attr(el, 'aria-invalid') === 'true' || matches(el, ':user-invalid')) states.push('invalid');
  if (el.hasAttribute('required') || attr(el, 'aria-required') === 'true') states.push('required');
  if (el.hasAttribute('readonly') && roleOf(el) !== 'combobox') states.push('readonly');
  if (attr(el, 'draggable') === 'true') states.push('draggable');
  if (el instanceof HTMLInputElement && [...SET_TYPES, 'file', 'password'].includes(el.type) && el.type !== 'range') states.push(el.type);
  return states;
}

/** @param {Element} el */
function scrollsInside(el) {
  const { overflowX, overflowY } = styleOf(el);
  return el !== document.body && el !== document.documentElement &&
    ((/auto|scroll/.test(overflowY) && el.scrollHeight > el.clientHeight + 8) || (/auto|scroll/.test(overflowX) && el.scrollWidth > el.clientWidth + 8));
}

/** What tells a wordless control's purpose. A class that icons with other drawings have too does not. @param {Element} el */
function hintOf(el) {
  const [name, drawing] = iconOf(el).split('#');
  if (!name && !drawing) return '';
  const drawings = cached('drawings', document, () => Map.groupBy(
    [...document.querySelectorAll('svg')].slice(0, 500).map((svg) => iconOf(svg.closest('a, button') ?? svg).split('#')),
    ([called]) => called));
  const isShared = drawings.get(name)?.some(([, other]) => other !== drawing);
  const tip = [el, ...el.querySelectorAll(ICONS)].flatMap((e) => [...attributesOf(e)])
    .find((a) => /(title|tip|tooltip-content|label)$/.test(a.name) && /\p{L}{2}/u.test(a.value) && !/^(true|false)$/.test(a.value));
  const own = () => testIDOf(el) || attr(el, 'name') || (/\d|:/.test(attr(el, 'id')) ? '' : attr(el, 'id')) ||
    hrefOf(el).replace(/^#$/, '');
  return tidy(tip?.value || el.querySelector('title')?.textContent) || (isShared || !name ? own() : '') || name;
}

/** @param {number} scope a node, or 0 for the document */
function snapshot(scope) {
  wakeLazyFrames();
  /** @type {Line[]} */
  const lines = [];
  let run = '';
  /** @type {Line | null} The row that gathers the texts within it. */
  let row = null;
  const modal = [...document.querySelectorAll('dialog:modal')].at(-1);
  const fields = allElements().filter((el) => isField(el) && isReachable(el));
  const labels = new Set(fields.flatMap((field) => [...labelsOf(field), ...labellersOf(field)]));

  const flush = (/** @type {number} */ depth) => {
    const text = tidy(run);
    run = '';
    if (text && row) row.name += (row.name && ' | ') + text;
    else if (text) lines.push({ depth, role: 'text', name: text });
  };
  const open = (/** @type {number} */ depth, /** @type {string} */ role, /** @type {string} */ name, /** @type {Element | null} */ el) => {
    flush(depth);
    /** @type {Line} */
    const line = { depth, role, name };
    if (el) Object.assign(line, { node: idOf(el), identity: identityOf(el), states: statesOf(el) });
    lines.push(line);
    return line;
  };
  /** @param {Element} el @param {number} depth @param {boolean} mute its texts are in a name already */
  const visitChildren = (el, depth, mute) => {
    const speaks = !mute && showsText(el);
    for (const child of shownChildren(el)) {
      if (isElement(child)) visit(child, depth, mute);
      else if (speaks) run += child.nodeValue;
    }
  };
  /** Shows what is in an element under its line, which goes again if there is nothing to show. @param {Element} el @param {Line} line @param {boolean} gathers */
  const nest = (el, line, gathers, plainRow = false) => {
    const [outer, at] = [row, lines.length - 1];
    row = gathers ? line : null;
    visitChildren(el, line.depth + 1, false);
    flush(line.depth + 1);
    row = outer;
    const inner = lines.slice(at + 1);
    const wraps = line.role === 'clickable' ? inner.some((other) => other.node) && !line.states?.length
      : line.role === 'form' ? inner.length <= 3 : plainRow;
    if (line.name || !(wraps || (!inner.length && (!line.node || GROUP_ROLES.has(line.role))))) return;
    for (const other of inner) other.depth--;
    lines.splice(at, 1);
  };

  /** @param {Element} el @param {string} role @param {number} depth */
  const visitControl = (el, role, depth) => {
    const name = nameOf(el) || (isField(el) ? '' : hintOf(el));
    const line = open(depth, role, clip(name, 300), el);
    if (isField(el) && checkedOf(el) === '') Object.assign(line, { value: clip(heldValue(el), 300), secret: secretKindOf(el) !== '' });
    else if (givenName(el) && !isField(el)) line.value = clip([visibleText(el)].find((text) => /[\p{L}\p{N}]/u.test(text) && !name.includes(text)) ?? '', 300);
    if (el instanceof HTMLSelectElement) {
      const options = [...el.options].filter((option) => !option.hidden).map((option) => tidy(option.label) + (option.disabled ? ' (disabled)' : ''));
      const more = options.length > MOST_OPTIONS && !scope ? [`… ${options.splice(MOST_OPTIONS).length} more`] : [];
      lines.push({ depth: depth + 1, role: 'options', name: [...options, ...more].join(' | ') });
    } else if (role !== 'textbox') {
      visitChildren(el, depth + 1, name.length <= 300);
      flush(depth + 1);
    }
  };

  /** @param {Element} el @param {number} depth @param {boolean} mute */
  const visit = (el, depth, mute) => {
    if (el.hasAttribute('inert')) return;
    const role = roleOf(el);
    if (isControl(el) && (role !== 'listbox' || el instanceof HTMLSelectElement)) {
      if (isReachable(el) && !(attr(el, 'aria-hidden') === 'true' && attr(el, 'tabindex') === '-1')) return visitControl(el, role, depth);
      if (isField(el)) return;
    }
    for (const hidden of el.querySelector(':scope > input') ? el.querySelectorAll(':scope > input') : []) {
      if (styleOf(hidden).display === 'none' && (isReachable(hidden) || (attr(hidden, 'type') === 'file' && labelsOf(hidden).some(isShown)))) visitControl(hidden, roleOf(hidden), depth);
    }
    const block = !isInline(el);
    if (block) flush(depth);
    if (el instanceof HTMLMapElement) for (const area of el.areas) if (isShown(area)) open(depth, 'link', nameOf(area), area);
    if (role === 'iframe' || el.localName === 'canvas') {
      if (isShown(el)) open(depth, role || 'canvas', givenName(el) || tidy(attr(el, 'title') || attr(el, 'name')), el);
    } else if (mute || labels.has(el)) {
      visitChildren(el, depth, true);
    } else if (!visitGroup(el, role, depth)) {
      visitChildren(el, depth, false);
    }
    if (block) flush(depth);
  };

  /** Shows an element that has a line of its own, and says whether it was one. @param {Element} el @param {string} role @param {number} depth */
  const visitGroup = (el, role, depth) => {
    const clickable = isClickable(el) || (attr(el, 'tabindex') === '0' && !role);
    const scrollable = scrollsInside(el);
    if (!clickable && !scrollable && !role && !el.hasAttribute('aria-label')) return false;
    if (role === 'listitem' || role === 'row') {
      nest(el, Object.assign(open(depth, 'row', '', isShown(el) ? el : null), { passive: !clickable }), true, !clickable || !isShown(el));
    } else if (role === 'paragraph' && !clickable || role === 'cell' && !clickable || !isShown(el)) {
      return false;
    } else if (role === 'img' || role === 'progressbar' || role === 'meter') {
      const name = givenName(el) || tidy(attr(el, 'alt'));
      if (name || clickable || role !== 'img') open(depth, role, name, clickable ? el : null).value = attr(el, 'aria-valuenow') || attr(el, 'value');
    } else if (clickable) {
      const line = open(depth, 'clickable', givenName(el), el);
      nest(el, line, !line.name && visibleText(el).length < 300);
      line.name ||= tidy(attr(el, 'title')) || hintOf(el);
    } else if (role === 'heading' && !row) {
      nest(el, open(depth, role, '', null), true);
    } else if (GROUP_ROLES.has(role) || scrollable || (givenName(el) && !['main', 'banner', 'contentinfo'].includes(role)) || el.localName === 'fieldset') {
      if (row && !scrollable && (role === 'form' || !GROUP_ROLES.has(role))) return false;
      const line = open(depth, role || 'group', clip(givenName(el), 120), role === 'status' || role === 'alert' ? null : el);
      if (scrollable) line.states?.push('scrollable');
      nest(el, line, !line.name && (role === 'status' || role === 'alert'));
    } else {
      return false;
    }
    return true;
  };

  // Behind a modal dialog nothing can be operated.
  const root = scope ? elementOf(scope) : (modal ?? document.body ?? document.documentElement);
  if (root) visit(root, 0, false);
  flush(0);
  return lines;
}

/**
 * Every text and field value with its place, so that Go can paint over the secret ones.
 * @param {boolean} inView only those in the viewport
 */
function placedTexts(inView) {
  /** @type {object[]} */
  const found = [];
  const add = (/** @type {string} */ text, /** @type {DOMRect[]} */ rects, /** @type {boolean} */ secret) => {
    for (const { x, y, width: w, height: h } of rects) {
      if (!inView || (y + h > 0 && y < innerHeight)) found.push({ text, secret, x, y, w, h });
    }
  };
  for (const el of allElements()) {
    if (el instanceof HTMLInputElement || el instanceof HTMLTextAreaElement) {
      if (el.value) add(el.value, [...el.getClientRects()], secretKindOf(el) !== '');
    } else if (!UNRENDERED.has(el.localName) && [...childNodesOf(el)].some((child) => !isElement(child) && /\S/.test(child.nodeValue ?? ''))) {
      // A secret may be spread over inline children.
      add((el.childElementCount < 8 ? el.textContent : [...childNodesOf(el)].filter((child) => !isElement(child)).map((child) => child.nodeValue).join('')) ?? '', rectsOf(el), false);
    }
  }
  return found;
}
