// What stands around an element: its row, the titles above it, and the attributes that key it.

const MAX_ROW = 8;
const MAX_SECTIONS = 5;
const ITEM_ROLES = new Set(['listitem', 'row', 'article', 'treeitem']);
const LANDMARKS = new Set(['dialog', 'alertdialog', 'navigation', 'banner', 'contentinfo', 'complementary', 'menu']);
const TITLES = 'h1, h2, h3, h4, h5, h6, [role=heading], legend, caption';

/** @param {Element} el */
const isLive = (el) => ['status', 'alert', 'timer', 'log', 'tooltip'].includes(roleOf(el));

/** The form of a run's {{unique}}. */
const UNIQUE = /u[a-z2-7]{6}\d/i;

/** Whether a button says what its row is: it holds a run's own name, or the rows around have other words in its place. @param {Element} button @param {Element} row */
function namesRow(button, row) {
  const says = contentOf(button);
  if (UNIQUE.test(says)) return true;
  const isSwitch = /^[a-z_]*$/.test(says) || matches(button, '[aria-pressed], [aria-expanded]'); // an icon font's word, or a state
  if (isSwitch || !ITEM_ROLES.has(roleOf(row)) || !tidy(row.textContent).startsWith(says)) return false;
  const others = [row.previousElementSibling, row.nextElementSibling].filter((other) => other && buildOf(other) === buildOf(row));
  return others.length > 0 && !others.some((other) => tidy(other?.textContent ?? '').includes(says));
}

/**
 * The texts in a scope, one for each element that has any. What `subject` says or is labelled by is
 * left out, and so are other buttons, whose words every row repeats, unless one is the row's name.
 * @param {Element} scope
 * @param {Element} subject
 * @param {number} most
 */
function phrasesIn(scope, subject, most) {
  /** @type {string[]} */
  const phrases = [];
  const own = isField(subject) ? labelOf(subject) : '';
  const labels = own ? [...labelsOf(subject), ...labellersOf(subject)] : [];
  let titled = false;
  let visited = 0;
  const add = (/** @type {string} */ raw, /** @type {boolean} */ title) => {
    const text = clip(tidy(raw), 80);
    if (!/[\p{L}\p{N}]/u.test(text) || text === own || phrases.includes(text)) return;
    if (title && !titled) phrases.unshift(text);
    else phrases.push(text);
    titled ||= title;
  };
  const visit = (/** @type {Element} */ el, /** @type {boolean} */ title) => {
    if (el === subject || labels.includes(el) || (el !== scope && isLive(el)) || phrases.length >= most || ++visited > 150) return;
    if (roleOf(el) === 'button' && !holds(el, subject) && !namesRow(el, scope)) return;
    if (el instanceof HTMLImageElement && !el.nextElementSibling?.textContent) add(el.alt, false);
    title ||= matches(el, TITLES) || /(^|[\s_-])(name|title)($|\s)/i.test(attr(el, 'class'));
    let run = '';
    for (const child of shownChildren(el)) {
      if (!isElement(child)) {
        run += child.nodeValue;
      } else if (child.localName === 'mark') {
        run += child.textContent;
      } else {
        add(run, title);
        run = '';
        // A list inside a row has rows of its own.
        if (el === scope && ITEM_ROLES.has(roleOf(scope)) && phrases.length && ['list', 'group'].includes(roleOf(child)) && !holds(child, subject)) continue;
        visit(child, title);
      }
    }
    add(run, title);
  };
  visit(scope, false);
  return phrases;
}

/** @param {Element} el */
const buildOf = (el) => `${el.localName}.${el.classList[0] ?? ''}>${el.firstElementChild?.localName}.${el.firstElementChild?.classList[0] ?? ''}`;

/** Whether an element has a neighbour that is built like it, as cards have. @param {Element} el */
function isRepeated(el) {
  if (childNodesOf(el).length < 2 && !shadowOf(el)) return false;
  return [el.previousElementSibling, el.nextElementSibling].some((sibling) => sibling && buildOf(sibling) === buildOf(el));
}

/** Whether an element is itself a row, a list item or one of several cards. @param {Element} el */
const isRowLike = (el) => ITEM_ROLES.has(roleOf(el)) || (!isControl(el) && el.localName !== 'label' && el.childElementCount > 1 && isRepeated(el));

/** @param {Element | null} el */
const rowAround = (el) => climb(el, isRowLike);

/** Whether a block without a title may be a list's only card: its parts are not built alike, as a list's are. @param {Element} el */
const mayBeCard = (el) => !el.hasAttribute('id') && isContainer(el) && !el.querySelector(`li, tr, ${TITLES}`) &&
  new Set([...childElementsOf(el)].map(buildOf)).size > 1;

/** Whether an element is all of a card or panel, so that its parent would add another's text. @param {Element} el */
function isWholeBlock(el) {
  const parent = parentOf(el);
  if (!parent || parent === document.body || parent.localName === 'main' || el.querySelector(TITLES) || (parent.textContent ?? '').length > 200) return true;
  return el.childElementCount > 1 && [...childElementsOf(parent)].some((other) => other !== el && other.localName === el.localName && other.childElementCount > 1);
}

/**
 * How many of a group of look-alikes each ancestor holds. Nested members are one.
 * @param {Element[]} group
 */
function countByAncestor(group) {
  const members = new Set(group);
  /** @type {Map<Element, number>} */
  const counts = new Map();
  for (const member of group) {
    const chain = [];
    for (let el = knownParentOf(member); el; el = knownParentOf(el)) chain.push(el);
    if (!chain.some((el) => members.has(el))) for (const el of chain) counts.set(el, (counts.get(el) ?? 0) + 1);
  }
  return counts;
}

/** The largest ancestor that holds none of an element's look-alikes. @param {Element} el @param {Map<Element, number>} counts */
const soleScope = (el, counts) => climb(el, (e) => (counts.get(/** @type {Element} */ (knownParentOf(e))) ?? 0) > 1);

/**
 * An element's row: its list item or card, or else the small block around it.
 * @param {Element} el
 * @param {Map<Element, number>} counts of its look-alikes
 * @returns {{scope: Element, row: string[], inList: boolean}}
 */
function rowOf(el, counts) {
  const bound = soleScope(el, counts);
  /** @type {Element[]} */
  const chain = [];
  for (let e = el; e !== bound && chain.length < 12; ) {
    const parent = parentOf(e);
    if (!parent || parent === document.body || parent.localName === 'main') break;
    chain.push((e = parent));
  }
  const firstWithText = (/** @type {(e: Element) => boolean} */ test) => {
    for (const scope of chain.filter(test)) {
      const row = phrasesIn(scope, el, MAX_ROW);
      if (row.length) return { scope, row };
    }
    return null;
  };
  const item = firstWithText((e) => ITEM_ROLES.has(roleOf(e)));
  if (item) {
    // Alone, a link or labelled field is known by its own words. "Remove" means nothing without its row.
    const leadsRow = tidy(item.scope.textContent).startsWith(tidy(el.textContent)) || Boolean(el.closest(TITLES));
    const selfNamed = isField(el) ? Boolean(labelOf(el))
      : roleOf(el) === 'link' && !/^(#|javascript:)/.test(attr(el, 'href')) && ((leadsRow && tidy(el.textContent) !== '') || !/[\d?]/.test(hrefOf(el)));
    return { ...item, inList: Boolean(bound) || (!selfNamed && !item.scope.querySelector('h1')) };
  }
  if (bound) {
    const row = phrasesIn(bound, el, MAX_ROW);
    const repeated = bound.localName !== 'fieldset' && isRepeated(bound);
    return row.length ? { scope: bound, row, inList: repeated } : { scope: bound, row: flatRow(bound, el, counts), inList: false };
  }
  const block = firstWithText(isRepeated) ?? firstWithText((e) => ['article', 'region', 'group'].includes(roleOf(e))) ?? firstWithText(isWholeBlock) ?? firstWithText(() => true);
  return { scope: block?.scope ?? el, row: block?.row ?? [], inList: false };
}

/**
 * The texts of a row that has no element of its own: the siblings up to the neighbouring look-alike.
 * @param {Element} node @param {Element} subject @param {Map<Element, number>} counts
 */
function flatRow(node, subject, counts) {
  const isAlike = (/** @type {Node} */ other) => isElement(other) &&
    (counts.has(other) || (other.localName === node.localName && isControl(other) && shapeOf(other) === shapeOf(subject)));
  const textsOf = (/** @type {Node} */ other) => (isElement(other)
    ? (UNRENDERED.has(other.localName) || isLive(other) ? [] : phrasesIn(other, subject, MAX_ROW))
    : nodeTypeOf(other) === Node.TEXT_NODE ? [tidy(other.nodeValue)].filter((text) => /[\p{L}\p{N}]/u.test(text)) : []);
  const collect = (/** @type {'previousSibling' | 'nextSibling'} */ direction) => {
    const texts = [];
    for (let other = node[direction], n = 0; other && !isAlike(other) && n < 8; other = other[direction], n++) texts.push(textsOf(other));
    return texts;
  };
  // Texts lead their control, unless the list starts with a control.
  const first = [...childNodesOf(parentNodeOf(node) ?? node)].find((other) => other === node || isAlike(other) || textsOf(other).length);
  const leads = first && first !== node && !isAlike(first);
  return (leads ? collect('previousSibling').reverse() : collect('nextSibling')).flat().slice(-MAX_ROW);
}

/** @param {Element} cell */
function columnTitle(cell) {
  const head = cell.closest('table')?.rows[0];
  const title = head && head !== parentElementOf(cell) && head.cells[/** @type {HTMLTableCellElement} */ (cell).cellIndex];
  return title && title.localName === 'th' ? contentOf(title) : '';
}

/** The heading that stands before a node among its siblings. @param {Element} node @param {Map<Element, number>} counts */
function headingBefore(node, counts) {
  let sibling = node.previousElementSibling;
  for (let n = 0; sibling && n < 40; n++, sibling = sibling.previousElementSibling) {
    if (matches(sibling, TITLES) && sibling.checkVisibility()) return contentOf(sibling);
    // A title bar holds a heading and little else. Another card's heading is not ours.
    if (counts.has(sibling) || sibling.localName === node.localName && sibling.className === node.className && sibling.childElementCount > 1) continue;
    const inner = sibling.childElementCount <= 3 && sibling.querySelector(TITLES);
    if (inner && (sibling.textContent ?? '').length < 160 && inner.checkVisibility() && !LANDMARKS.has(roleOf(sibling)) && !['main', 'form', 'article'].includes(roleOf(sibling))) return contentOf(inner);
  }
  return '';
}

/**
 * The titles of what encloses an element, nearest first.
 * @param {Element} el @param {Element} scope its row @param {Map<Element, number>} counts
 */
function sectionsOf(el, scope, counts) {
  /** @type {string[]} */
  const titles = [];
  const add = (/** @type {string} */ raw) => {
    const title = clip(raw, 80);
    if (title && !titles.includes(title)) titles.push(title);
    return Boolean(title);
  };
  let pastRow = el === scope;
  for (let node = el, parent = parentOf(el); parent && titles.length < MAX_SECTIONS; node = parent, parent = parentOf(parent)) {
    const role = roleOf(parent);
    if (parent.localName === 'td') add(columnTitle(parent));
    const summary = parent.localName === 'details' && node.localName !== 'summary' && parent.querySelector('summary');
    const titled = [add(headingBefore(node, counts)), add(isControl(parent) && role !== 'listbox' ? '' : givenName(parent)), add(summary ? contentOf(summary) : '')];
    const above = parentOf(parent);
    // One of several groups of look-alikes, without a heading: its first text tells it from the others.
    if (pastRow && !titled.includes(true) && above && (counts.get(above) ?? 0) > (counts.get(parent) ?? 0) && !counts.has(/** @type {Element} */ (parent.firstElementChild))) {
      const lead = shownChildren(parent).find((child) => tidy(child.textContent));
      if (lead && lead !== node && !(isElement(lead) && counts.has(lead))) add(tidy(lead.textContent));
    }
    if (LANDMARKS.has(role)) add(role);
    pastRow ||= parent === scope;
  }
  return titles.slice(0, MAX_SECTIONS);
}

const KEY_NOISE = /index|pos|order|state|active|select|focus|hover|open|pressed|^data-(v-|react|rc-|slot)|token|csrf|nonce|secret|session|auth/i;

/** The attributes of an element and its row that may name it where no text does. @param {Element} el @param {Element} scope */
function keysOf(el, scope) {
  const keys = [];
  for (let node = /** @type {Element | null} */ (el), depth = 0; node && depth < 5; node = node === scope ? null : parentOf(node), depth++) {
    for (const { name, value } of attributesOf(node)) {
      const names = (name.startsWith('data-') && !KEY_NOISE.test(name)) || name === 'id' || name === 'name' || (name === 'value' && hasFixedValue(node));
      if (names && value && value.length <= 60) keys.push(`${name}=${value}`);
    }
  }
  const link = el.closest('a[href]') ?? scope.querySelector('a[href]');
  if (link) keys.push(`href=${hrefOf(link)}`);
  return keys.sort((a, b) => Number(a.startsWith('id=')) - Number(b.startsWith('id='))).slice(0, 6);
}

/** @param {Element} el */
const hasFixedValue = (el) => isToggleInput(el) || el.localName === 'button' || el.localName === 'option';

/** Where a link leads: without this page's origin, and without parameters that look like credentials. @param {Element} el */
function hrefOf(el) {
  const written = attr(el, 'href');
  const url = written && !written.startsWith('#') && URL.parse(written, document.baseURI);
  if (!url) return clip(written, 120);
  for (const [name, value] of url.search ? [...url.searchParams] : []) {
    if (value.length >= 16 || KEY_NOISE.test(name)) url.searchParams.delete(name);
  }
  return clip(url.origin === location.origin ? url.href.slice(url.origin.length) : url.href, 160);
}

/**
 * What a node stands for now. A list that recycles its nodes gives them other rows, and a ref must not follow.
 * @param {Element} el
 */
function identityOf(el) {
  let depth = 0;
  const row = climb(el, (e) => ++depth > 6 || ITEM_ROLES.has(roleOf(e)) || roleOf(e) === 'option' || (e !== el && isRepeated(e)));
  if (!row || depth > 6) return '';
  return cached('identity', row, () => {
    const texts = document.createTreeWalker(row, NodeFilter.SHOW_TEXT);
    let first = '';
    // What an editor draws, its line numbers included, changes with its value.
    const drawn = [...row.querySelectorAll('textarea, [role=textbox]')].flatMap((field) => (isEditorInput(field) ? [housingOf(field)]
      : [...(parentElementOf(field)?.querySelectorAll(':scope > [aria-hidden=true]') ?? [])]));
    // Row numbers and short codes stay with their place, so read on to the first real text.
    while (texts.nextNode() && !/\p{L}{3}/u.test(first)) {
      const parent = texts.currentNode.parentElement;
      if (drawn.some((part) => part.contains(parent))) continue;
      if (parent && !parent.closest('textarea, select, [contenteditable], [role=combobox], [aria-haspopup]') && (!parent.closest('button') || !/\S/.test((row.textContent ?? '').replace(parent.textContent ?? '', '')))) first += tidy(parent.childElementCount ? texts.currentNode.nodeValue : parent.textContent);
    }
    return clip(first.replace(/\(\d+\)/, ''), 60);
  });
}
