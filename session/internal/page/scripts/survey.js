// Facts about the elements that may be the one that Go is looking for. Go scores them.

/**
 * @typedef {object} Facts The fields of fingerprint.Element.
 * @property {string} role
 * @property {string} tag
 * @property {string} [type]
 * @property {string} [text]
 * @property {string} [label]
 * @property {string} [placeholder]
 * @property {string} [icon]
 * @property {string} [testId]
 * @property {string} [id]
 * @property {string} [field]
 * @property {string} [value]
 * @property {string} [href]
 * @property {string} [classes]
 * @property {string} [near]
 * @property {string} [before]
 * @property {string} [after]
 * @property {string[]} [row]
 * @property {string[]} [cells]
 * @property {string[]} [sections]
 * @property {string[]} [keys]
 * @property {string} [path]
 * @property {{x: number, y: number, w: number, h: number}} [box]
 * @property {boolean} [inList]
 * @property {boolean} [scrolls]
 * @property {boolean} [closed]
 * @property {boolean} [sharedId]
 * @property {boolean} [hidden]
 * @property {boolean} [disabled]
 */
/** @typedef {Facts & {anchors?: {text: string}[], others?: string[], twins?: number, made?: string}} Wanted */

const SHORTLIST = 16;
const RIVALS_OF_LIKELY = 4;
const ALIKES_AT_REPLAY = 12;
const ALIKES_AT_RECORDING = 60;
const MOST_TWINS = 400;

let testIDAttribute = 'data-testid';

/** @param {Element} el */
const testIDOf = (el) => attr(el, testIDAttribute);
/** @param {string} text */
const shapeOfText = (text) => text.toLowerCase().replace(/\d+(?:[.,:]\d+)*/g, '0').replace(/[^\p{L}\p{N}+]+/gu, '') || text.trim();

/** What an element says, cheaply enough to ask of every control. @param {Element} el */
function quickWords(el) {
  return cached('quick', el, () => {
    if (isField(el)) return labelOf(el) || placeholderOf(el);
    if (el.firstElementChild && !el.hasAttribute('aria-label')) {
      if (el.childElementCount > 1 && isContainer(el)) return titleOf(el);
      const text = el.textContent ?? '';
      return text.length > 300 ? '' : tidy(text) || nameOf(el);
    }
    return tidy(el.getAttribute('aria-label') ?? el.textContent) || nameOf(el);
  });
}

/** @param {Element} el */
const shapeOf = (el) => cached('shape', el, () => cached('shapes', quickWords(el) || iconOf(el), shapeOfText));

/** What look-alikes have in common. @param {Element} el */
const groupOf = (el) => cached('group', el, () => (isControl(el) ? isField(el) : el.localName) + shapeOf(el));

/** The one field that a styled wrapper stands for, such as a select's box. @param {Element} el */
function wrappedField(el) {
  if (isControl(el) || el.localName === 'label' || el.childElementCount > 4 || el.getBoundingClientRect().height > 80) return null;
  const inner = elementsIn(el);
  const controls = inner.filter((e) => isControl(e) && attr(e, 'aria-hidden') !== 'true');
  return inner.length < 20 && controls.length === 1 && isField(controls[0]) && !isToggleInput(controls[0]) ? controls[0] : null;
}

/** Whether what is in an element is content that comes and goes, as in a list or a drop zone, and not its words. @param {Element} el */
function isContainer(el) {
  return el.childElementCount > 0 && !isControl(el) && !isClickable(el) && !ITEM_ROLES.has(roleOf(el)) &&
    ([...childElementsOf(el)].filter((child) => !isInline(child)).length > 1 || Boolean(el.querySelector('li, tr, [draggable=true]')) || scrollsInside(el));
}

/** @param {Element} container */
function titleOf(container) {
  const title = container.querySelector(TITLES);
  return title && (parentElementOf(title) === container || parentElementOf(title) === container.firstElementChild && !isRepeated(/** @type {Element} */ (parentElementOf(title)))) ? contentOf(title) : '';
}

/** @param {Element} el */
function pathOf(el) {
  const steps = [];
  for (let node = /** @type {Element | null} */ (el); node && node !== document.body && node !== document.documentElement; ) {
    const places = cached('places', parentNodeOf(node), (parent) => {
      /** @type {Map<Element | string, number>} */
      const counted = new Map();
      for (let child = parent?.firstElementChild; child; child = child.nextElementSibling) {
        counted.set(child.localName, (counted.get(child.localName) ?? 0) + 1).set(child, counted.get(child.localName) ?? 1);
      }
      return counted;
    });
    const place = places.get(node) ?? 1;
    steps.unshift(place > 1 ? `${node.localName}[${place}]` : node.localName);
    const parent = parentNodeOf(node);
    node = parent instanceof ShadowRoot ? parent.host : parentElementOf(node);
  }
  return ['body', ...steps].join('/');
}

/** @param {string} path @returns {Element | undefined} */
function elementAt(path) {
  let node = /** @type {Element | undefined} */ (document.body);
  for (const step of path.slice(path.lastIndexOf('body/') + 5).split('/')) {
    const [tag, place = '1'] = step.split(/[[\]]/);
    const children = node ? [...(shadowOf(node)?.children ?? []), ...childElementsOf(node)] : [];
    node = children.filter((child) => child.localName === tag)[Number(place || 1) - 1];
  }
  return node;
}

/** Whether it is tall and mostly empty, as a list is that draws only the rows in view. @param {Element} el */
function isSparse(el) {
  if (el.scrollWidth > 2 * innerWidth && el.childElementCount <= 200) return el !== document.documentElement;
  if (el.scrollHeight < 2 * innerHeight || el.childElementCount > 200 || el === document.documentElement) return false;
  const drawn = [...childElementsOf(el)].reduce((sum, child) => sum + (child.textContent ? child.getBoundingClientRect().height : 0), 0);
  return drawn < el.scrollHeight / 2;
}

/** Whether an element is in a list or grid that may draw it only once it is scrolled to. @param {Element} el @param {boolean} listed */
function mayGoUnrendered(el, listed) {
  // A grid that fits its box today may not once it has more columns.
  const inGrid = climb(el, (e) => /grid$/.test(roleOf(e)));
  if (inGrid && climb(el, (e) => mayScroll(e, 'overflowX'))) return true;
  return Boolean(climb(el, (e) => cached('scrolls', e, scrollsFar)) && (listed || climb(el, (e) => cached('sparse', e, isSparse))));
}

/** An element's facts that need no look around it. @param {Element} el @param {boolean} borrow @returns {Facts} */
function ownFacts(el, borrow) {
  const field = isField(el) ? el : borrow ? wrappedField(el) : null;
  const given = field ? '' : givenName(el) || (roleOf(el) === 'radiogroup' ? guessedLabel(el) : '');
  const shown = field || (!isControl(el) && given) ? '' : isContainer(el) ? titleOf(el) : ownWords(el) || nameOf(el);
  const box = rectsOf(el)[0] ?? new DOMRect();
  return {
    role: field ? roleOf(field) : isControl(el) || !isClickable(el) ? roleOf(el) || 'generic' : 'clickable',
    tag: el.localName,
    type: el instanceof HTMLInputElement ? el.type : '',
    // An aria-label must not hide a change in the words that a person sees.
    text: clip(given && /\p{L}{3}/u.test(shown) && !given.toLowerCase().includes(shown.toLowerCase()) ? `${given} (${shown})` : given || shown, 120),
    label: field ? clip(labelOf(field), 120) : '',
    placeholder: field ? clip(placeholderOf(field), 80) : '',
    icon: field || (!isControl(el) && (shown || isContainer(el))) ? '' : iconOf(el),
    testId: clip(testIDOf(el), 80),
    id: clip(attr(el, 'id'), 80),
    field: clip(attr(el, 'name'), 80),
    value: hasFixedValue(el) ? clip(attr(el, 'value'), 80) : '',
    href: hrefOf(el),
    classes: clip(tidy(attr(el, 'class')), 160),
    path: pathOf(el),
    box: { x: Math.round(box.x + scrollX), y: Math.round(box.y + scrollY), w: Math.round(box.width), h: Math.round(box.height) },
    closed: Boolean(climb(el, (e) => /** @type {ShadowRoot} */ (e.getRootNode()).mode === 'closed')),
    sharedId: hasSharedID(el),
    hidden: !isReachable(el) && attr(el, 'type') !== 'file',
    disabled: isDisabled(el),
  };
}

/** The elements worth a cheap look, and the controls in document order. @param {Wanted} wanted @param {string} says */
function poolFor(wanted, says) {
  const all = allElements();
  const loose = !FIELD_ROLES.has(wanted.role) && !PRESSABLE_ROLES.has(wanted.role);
  const lower = says.toLowerCase();
  const controls = [];
  const pool = [];
  for (const el of all) {
    if (isControl(el)) {
      controls.push(el);
      pool.push(el);
      continue;
    }
    const first = el.firstChild;
    const text = first && nodeTypeOf(first) === Node.TEXT_NODE ? /** @type {string} */ (first.nodeValue) : '';
    if (el.localName === wanted.tag
      ? !UNRENDERED.has(el.localName) && (el.childElementCount <= 6 || wanted.made || attr(el, 'class') === wanted.classes || el.hasAttribute('id'))
      : !UNRENDERED.has(el.localName) && ((loose ? /\S/.test(text) : text.length <= lower.length + 20 && text.trim().toLowerCase() === lower && lower) ||
        (wanted.testId && testIDOf(el) === wanted.testId) || (wanted.id && attr(el, 'id') === wanted.id))) {
      // Words inside a control belong to the control.
      if (loose || !climb(el, isControl)) pool.push(el);
    }
  }
  return { pool, controls };
}

/**
 * The most promising elements for a wanted one, and all its look-alikes that could matter.
 * @param {Wanted} wanted
 * @param {Element | null} target the element itself, when recording
 * @param {Element[]} pool
 * @param {(el: Element) => Map<Element, number>} countsFor
 */
function shortlist(wanted, target, pool, countsFor) {
  const says = wanted.label || wanted.text || wanted.placeholder || '';
  const shape = target ? shapeOf(target) : shapeOfText(says || wanted.icon || '');
  const words = says.toLowerCase().split(/[^\p{L}\p{N}]+/u).filter(Boolean);
  const others = new Set(wanted.others);
  const box = wanted.box ?? { x: 0, y: 0, w: 0, h: 0 };
  const placed = elementAt(wanted.path ?? '');
  const [pageX, pageY] = [scrollX, scrollY];
  const clues = (target ? (wanted.row ?? []).slice(0, 2) : (wanted.anchors ?? []).map((anchor) => anchor.text))
    .filter((text) => !text.startsWith('hash:'))
    .map((text) => text.toLowerCase().replace(/^[\w-]+=/, '').split(/[^\p{L}\p{N}]+/u).filter(Boolean));
  /** @type {[number, Element][][]} */
  const [alikes, rest] = [[], []];
  const kept = new Set([target, placed].filter((el) => el !== null && el !== undefined));
  for (const el of pool) {
    const text = quickWords(el);
    if (others.delete(text)) kept.add(el);
    let score = el.localName === wanted.tag ? 1 : 0;
    if ((wanted.testId && testIDOf(el) === wanted.testId) || (wanted.id && attr(el, 'id') === wanted.id) ||
      (wanted.field && attr(el, 'name') === wanted.field) || (wanted.href && attr(el, 'href') === wanted.href)) score += 4;
    const alike = shapeOf(el) === shape;
    if (!alike && words.length) score += cached('overlap', text, () => (4 * words.filter((word) => text.toLowerCase().includes(word)).length) / words.length);
    if (alike && text === says) score += 3;
    (alike ? alikes : rest).push([score, el]);
  }
  /** Favours those whose row has the recorded texts, and returns how many have them all. @param {[number, Element][]} scored */
  const followClues = (scored) => scored.filter((entry) => {
    const scope = soleScope(entry[1], countsFor(entry[1])) ?? entry[1];
    const lead = scope === entry[1] ? `${scope.previousSibling?.textContent} ${scope.previousElementSibling?.textContent}` : '';
    const around = `${lead} ${scope.textContent} ${shadowOf(scope)?.textContent ?? ''}`.toLowerCase();
    const held = clues.filter((clue) => clue.every((word) => around.includes(word))).length;
    const isLikely = held === clues.length && quickWords(entry[1]) === says && entry[1].checkVisibility();
    entry[0] += 8 * held + Number(isLikely);
    return isLikely;
  }).length;
  const best = (/** @type {[number, Element][]} */ scored, /** @type {number} */ most) => scored.sort((a, b) => b[0] - a[0]).slice(0, most);
  const likely = clues.length || alikes.length < ALIKES_AT_REPLAY ? followClues(alikes) : 0;
  // Where an element says the same in the same row, few others need a close look.
  const easy = !target && likely > 0;
  if (!easy || likely > 1) {
    for (const entry of [...alikes, ...rest]) {
      const rect = entry[1].getBoundingClientRect();
      entry[0] += rect.width ? 2 / (1 + Math.hypot(rect.x + pageX - box.x, rect.y + pageY - box.y) / 150) : -1;
    }
  }
  if (!easy && clues.length && rest.length > SHORTLIST) followClues(best(rest, MOST_TWINS));
  // A record's row is known by its clues, whatever its status or its cells say now.
  const ownRecord = !wanted.made || !clues.length ? [] : rest.filter(([, el]) => {
    const text = el.localName === wanted.tag ? deepText(rowAround(el) ?? el).toLowerCase() : '';
    return text && clues.every((clue) => clue.every((word) => text.includes(word)));
  });
  for (const [, el] of ownRecord.slice(-MOST_TWINS)) kept.add(el);
  const mostAlikes = wanted.twins || wanted.made || (target && !clues.length) ? MOST_TWINS : target ? ALIKES_AT_RECORDING
    : easy ? Math.min(likely + RIVALS_OF_LIKELY, ALIKES_AT_RECORDING) : ALIKES_AT_REPLAY;
  for (const [, el] of [...best(alikes, mostAlikes), ...best(rest, easy ? RIVALS_OF_LIKELY : SHORTLIST)]) kept.add(el);
  return kept;
}

/**
 * Surveys the page for a wanted element, or around one that is being recorded.
 * @param {Wanted | null} given
 * @param {Element | null} target
 */
function survey(given, target) {
  wakeLazyFrames();
  const borrow = target ? Boolean(wrappedField(target)) : Boolean(given && FIELD_ROLES.has(given.role) && !['input', 'select', 'textarea'].includes(given.tag));
  const wanted = given ?? ownFacts(/** @type {Element} */ (target), borrow);
  const { pool, controls } = poolFor(wanted, wanted.label || wanted.text || '');
  const groups = Map.groupBy(pool, groupOf);
  const countsFor = (/** @type {Element} */ el) => cached('counts', groupOf(el), (key) => {
    const group = groups.get(key) ?? [];
    return countByAncestor(group.length > 1 ? group.filter((member) => member.checkVisibility() || isReachable(member)) : []);
  });
  if (target) wanted.row = rowOf(target, countsFor(target)).row;

  const kept = shortlist(wanted, target, pool, countsFor);
  if (borrow) {
    for (const field of [...kept].filter(isField)) {
      for (let el = parentOf(field); el && wrappedField(el); el = parentOf(el)) kept.add(el);
    }
  }
  const found = [];
  let next = 0;
  for (const el of allElements()) {
    if (controls[next] === el) next++;
    if (!kept.has(el)) continue;
    const neighbour = (/** @type {number} */ from, /** @type {number} */ step) => {
      for (let i = from, n = 0; controls[i] && n < 30; i += step, n++) {
        if (!controls[i].contains(el) && !el.contains(controls[i]) && isShown(controls[i])) return clip(quickWords(controls[i]), 40) || controls[i].localName;
      }
      return '(none)';
    };
    const counts = countsFor(el);
    const { scope, row, inList } = rowOf(el, counts);
    const sections = sectionsOf(el, scope, counts);
    found.push({
      node: idOf(el),
      facts: {
        ...ownFacts(el, borrow), row, inList, sections, keys: keysOf(el, scope), near: clip(row.slice(0, 2).join(' ') || sections[0] || '', 80),
        cells: isRowLike(el) || mayBeCard(el) ? phrasesIn(el, document.documentElement, MAX_ROW) : [],
        before: neighbour(next - 1, -1), after: neighbour(next, 1),
        scrolls: mayGoUnrendered(el, inList || counts.size > 0),
      },
    });
  }
  return { found, target: found.findIndex(({ node }) => target && node === idOf(target)) };
}

