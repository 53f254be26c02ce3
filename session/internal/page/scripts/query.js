// Selectors. Go parses them; here their parts are run.

/** @typedef {{engine: string, value: string, name?: string, exact?: boolean}} Part */

/** @param {string} text */
const plainLabel = (text) => tidy(text).replace(/[\s*:]+$/, '').toLowerCase();

/** @param {Element | Document} scope */
const within = (scope) => (scope === document ? allElements() : elementsIn(scope));

/**
 * The smallest elements that have a text. Those that have nothing else come first, unless all are wanted.
 * @param {Element | Document} scope @param {Part} part @param {boolean} all
 */
function byText(scope, part, all) {
  const want = tidy(part.value).toLowerCase();
  const bare = want.replace(/ /g, '');
  /** @type {[Element, string][]} */
  const found = [];
  const visit = (/** @type {Element} */ el) => {
    let text = el instanceof HTMLInputElement && BUTTON_TYPES.has(el.type) ? el.value : '';
    const before = found.length;
    for (const child of childrenOf(el)) {
      if (!isElement(child)) text += nodeTypeOf(child) === Node.TEXT_NODE ? child.nodeValue : '';
      else if (!UNRENDERED.has(child.localName)) text += visit(child);
    }
    const squeezed = text.length < 2000 || found.length === before ? tidy(text).toLowerCase().replaceAll(' ', '') : '';
    if (found.length === before && squeezed.includes(bare) && (squeezed === bare || hasWords(contentOf(el).toLowerCase() + ' ' + tidy(text).toLowerCase(), want))) {
      found.push([el.localName === 'slot' ? (climb(el, (e) => e.localName !== 'slot') ?? el) : el, squeezed]);
    }
    return text;
  };
  visit(scope instanceof Document ? scope.documentElement : scope);
  const exact = found.filter(([, text]) => text === bare).map(([el]) => el);
  return part.exact || (!all && exact.some(isShown)) ? exact : found.map(([el]) => el);
}

/** Whether a text has these words, and not just as part of longer ones. @param {string} text @param {string} words */
function hasWords(text, words) {
  const joins = (/** @type {string | undefined} */ a, /** @type {string | undefined} */ b) => /^[a-z\d]{2}$/.test(`${a ?? ''}${b ?? ''}`);
  for (let at = text.indexOf(words); at >= 0; at = text.indexOf(words, at + 1)) {
    if (!joins(text[at - 1], words[0]) && !joins(words.at(-1), text[at + words.length])) return true;
  }
  return false;
}

/** @param {Element | Document} scope @param {Part} part @param {boolean} all @returns {Element[]} */
function runPart(scope, part, all) {
  const want = plainLabel(part.value);
  switch (part.engine) {
    case 'css': {
      if (part.value.includes(':has-text(')) {
        const test = selectorTest(part.value, false);
        return within(scope).filter((el) => test(el, scope));
      }
      const roots = [scope, ...[...(scope instanceof Element ? [scope] : []), ...within(scope)].map(shadowOf).filter((root) => root !== undefined)];
      return roots.flatMap((root) => [...root.querySelectorAll(part.value)]);
    }
    case 'xpath': {
      const result = document.evaluate(part.value, scope, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
      return Array.from({ length: result.snapshotLength }, (_, i) => /** @type {Node} */ (result.snapshotItem(i))).filter(isElement);
    }
    case 'text':
      return byText(scope, part, all);
    case 'testid':
      return within(scope).filter((el) => testIDOf(el) === part.value);
    case 'label':
      return withoutParts(within(scope).filter((el) =>
        (isField(el) ? [labelOf(el), placeholderOf(el)] : [givenName(el)]).some((label) => label && plainLabel(label) === want)));
    default: {
      const name = plainLabel(part.name ?? '');
      const hasRole = (/** @type {Element} */ el) => (part.value === '*' ? isControl(el) || givenName(el) || ['heading', 'img'].includes(roleOf(el))
        : (roleOf(el) || 'generic') === part.value || (part.value === 'clickable' && !isControl(el) && isClickable(el)));
      return within(scope).filter((el) => hasRole(el) && (part.name === undefined || plainLabel(nameOf(el)) === name));
    }
  }
}

/** Leaves out what shares a field's label as its part: a date's segments, or a list's button. @param {Element[]} found */
function withoutParts(found) {
  const dates = found.filter((el) => segmentsOf(el).length);
  const hasList = found.some((el) => roleOf(el) === 'combobox' && isShown(el));
  const opensList = (/** @type {Element} */ el) => hasList && roleOf(el) === 'button' && el.hasAttribute('aria-haspopup');
  return found.filter((el) => !opensList(el) && !dates.some((date) => date !== el && holds(date, el)));
}

/** A select that hides behind a widget is meant only where nothing else is. @param {Element[]} found */
function withoutStandIns(found) {
  const rest = found.filter((el) => !(el instanceof HTMLSelectElement) || isShown(el) || !isReachable(el));
  return rest.length < found.length && rest.some(isShown) ? rest : found;
}

/**
 * @param {Part[]} parts
 * @param {Element | Document} scope
 * @param {boolean} all every match, as for a count
 * @returns {{found: Element[], frames: {node: number, parts: Part[]}[]}} and the frames in which the search goes on
 */
function select(parts, scope, all) {
  let found = [scope];
  const frames = [];
  for (const [i, part] of parts.entries()) {
    for (const el of found) {
      if (el instanceof Element && roleOf(el) === 'iframe') frames.push({ node: idOf(el), parts: parts.slice(i) });
    }
    found = part.engine === 'nth'
      ? found.filter((el) => el instanceof Element && isReachable(el)).slice(Number(part.value)).slice(0, 1)
      : withoutStandIns([...new Set(found.flatMap((el) => runPart(el, part, all)))]);
  }
  return { found: /** @type {Element[]} */ (found), frames };
}

/** @param {Element} el */
function listed(el) {
  const row = climb(parentOf(el), (e) => ITEM_ROLES.has(roleOf(e)) || isRepeated(e));
  return { node: idOf(el), identity: identityOf(el), role: roleOf(el) || el.localName, name: clip(nameOf(el), 60), context: row ? phrasesIn(row, el, 2).join(' | ') : '' };
}

/** @param {Part[]} parts @param {number} scope a node, or 0 for the document @param {boolean} all */
function query(parts, scope, all) {
  wakeLazyFrames();
  const { found, frames } = select(parts, scope ? elementOf(scope) : document, all);
  const visible = found.filter(isReachable);
  const hidden = found.filter((el) => !isReachable(el));
  return { visible: visible.slice(0, all ? 500 : 8).map(listed), visibleCount: visible.length, hidden: hidden.slice(0, 8).map(listed), hiddenCount: hidden.length, frames };
}

/**
 * The element that a step is really about, so that the fingerprint is the same however it was pointed at.
 * @param {Element} el
 * @param {string} purpose
 */
function subjectOf(el, purpose) {
  if (purpose === 'field') return fieldOf(el);
  if (purpose !== 'pointer' || isControl(el)) return el;
  const control = climb(el, (e) => isControl(e) || (isClickable(e) && roleOf(e) !== 'row'));
  if (!control || isField(control) && !['checkbox', 'radio', 'switch'].includes(roleOf(control))) return el;
  // An icon or the words of a button are the button. The cross on a tab is not the tab.
  const words = contentOf(el);
  const same = words === contentOf(control) && (isControl(control) || control.getBoundingClientRect().height < 120);
  return control.localName === 'button' || same || (control.localName === 'a' && !el.hasAttribute('onclick') && (words || !contentOf(control))) ? control : el;
}
