// What a detour can go by: the controls that only reveal, and what has come up on the page. Go decides.

const MOST_WAYS = 200;
const MOST_NOTED = 1000;
const MOST_PANEL_TEXT = 1500;
const MAY_BE_CONTROL = 'a, button, input, select, textarea, summary, [role], [onclick], [tabindex], [contenteditable]';
const REVEALING_TOGGLE = /^(dropdown|collapse|tab|pill|list|offcanvas)$/;
const REVEALING_CLASS = /(dropdown|menu|accordion|collaps\w*)[_-]+(toggle|trigger|header|button)/i;
const REVEALING_NAME = /^[\s.·•…⋯⋮︙☰≡▾▼]+$|^((show|open) )?(more( \p{L}+)?|menu|actions|options|advanced( \p{L}+)?)[\s.…▾▼]*$/iu;
const REVEALING_ICON = /more|ellipsis|dots|kebab|meatball|menu|bars/i;

/** @type {Map<string, WeakMap<Element, string>>} What was there to use at a moment, and what it said. */
const moments = new Map();

/** @param {string} moment @param {boolean} all also what is no control */
function noteShown(moment, all) {
  const shown = new WeakMap();
  for (const el of allElements()) {
    if (all ? isShown(el) : matches(el, MAY_BE_CONTROL) && isShown(el) && !isDisabled(el)) shown.set(el, all ? '' : quickWords(el));
  }
  moments.set(moment, shown);
}

/** Whether it has come up, or changed its words, since a moment. In a later document, everything has. @param {Element} el @param {string} moment */
function isNewSince(el, moment) {
  const said = moments.get(moment)?.get(el);
  return said === undefined || (said !== '' && said !== quickWords(el));
}

/** @type {Map<string, {words: Set<string>, whole: boolean}>} What the usable elements said. Of a large page, only the controls. */
const wordsAt = new Map();

/** @param {string} moment */
function noteWords(moment) {
  const all = allElements();
  const whole = all.length <= MOST_NOTED;
  const words = new Set();
  for (const el of all) {
    if ((whole || matches(el, MAY_BE_CONTROL)) && !words.has(groupOf(el)) && isReachable(el) && !isDisabled(el)) words.add(groupOf(el));
  }
  wordsAt.set(moment, { words, whole });
}

/** @param {number} id @param {string} moment */
function cameSince(id, moment) {
  const [el, then] = [elementOf(id), wordsAt.get(moment)];
  return { sameDocument: Boolean(then), came: !then || ((then.whole || matches(el, MAY_BE_CONTROL)) && !then.words.has(groupOf(el))) };
}

/** Whether pressing it follows a link. @param {Element} el */
function leadsAway(el) {
  const link = el.closest('a[href]');
  return Boolean(link) && !/^(#(?!!?\/)|javascript:)/.test(attr(link ?? el, 'href'));
}

/** How it says that it only reveals: as a "popup", a "tab" or a "section"; or nothing. @param {Element} el */
function revealsAs(el) {
  const toggle = attr(el, 'data-bs-toggle') || attr(el, 'data-toggle');
  const open = attr(el, 'aria-expanded') === 'true' || attr(el, 'aria-selected') === 'true' || toggleOf(el) === 'expanded=true';
  if (open || isField(el) || checkedOf(el) !== '') return '';
  if (roleOf(el) === 'tab' || /^(tab|pill|list)$/.test(toggle)) return el.classList.contains('active') ? '' : 'tab';
  if (/^(true|menu)$/.test(attr(el, 'aria-haspopup')) || el.hasAttribute('popovertarget') || toggle === 'dropdown') return 'popup';
  const controlled = el.hasAttribute('aria-controls') && rootOf(el).getElementById(attr(el, 'aria-controls'));
  if (el.localName === 'summary' || el.hasAttribute('aria-expanded') || REVEALING_TOGGLE.test(toggle) || (controlled && !isShown(controlled))) return 'section';
  if (!isControl(el) && !isClickable(el)) return '';
  const words = nameOf(el);
  return REVEALING_CLASS.test(attr(el, 'class')) || REVEALING_NAME.test(words) || (!words && REVEALING_ICON.test(iconOf(el).split('#')[0])) ? 'popup' : '';
}

/** What an opener says that it opens, as far as that is in the page already. @param {Element} el */
function regionOf(el) {
  const id = attr(el, 'aria-controls') || attr(el, 'popovertarget') || (attr(el, 'data-bs-target') || attr(el, 'href')).slice(1);
  return (id && rootOf(el).getElementById(id)) || (el.localName === 'summary' ? parentOf(el) : el.nextElementSibling);
}

/** @param {Element} el @param {Element[]} group those that it is one of */
function wayOf(el, group) {
  const counts = countByAncestor(group.filter((other) => groupOf(other) === groupOf(el)));
  const { scope, row, inList } = rowOf(el, counts);
  return { node: idOf(el), row: idOf(scope), facts: { ...ownFacts(el, false), row, inList, sections: sectionsOf(el, scope, counts), keys: keysOf(el, scope) } };
}

/** The controls that say that they only reveal. @param {string} words of what is sought @param {string} moment if any, only those new since */
function openers(words, moment) {
  const submits = (/** @type {Element} */ el) => /** @type {HTMLButtonElement} */ (el).form && /** @type {HTMLButtonElement} */ (el).type === 'submit';
  const mayOpen = (/** @type {Element} */ el) => el.hasAttributes() || el.localName === 'summary' || el.localName === 'button';
  const found = allElements().filter((el) => mayOpen(el) && isShown(el) && !isDisabled(el) && !leadsAway(el) && !submits(el) &&
    (!moment || isNewSince(el, moment)) && revealsAs(el));
  const innermost = found.slice(0, MOST_WAYS).filter((el, _, all) => !all.some((other) => other !== el && holds(el, other)));
  return innermost.map((el) => {
    const kind = revealsAs(el);
    const tabs = kind === 'tab' && (climb(el, (e) => roleOf(e) === 'tablist' || e.localName === 'ul') ?? parentOf(el));
    const back = tabs && tabs.querySelector('[aria-selected=true], a.active, button.active');
    const hasWords = Boolean(words) && tidy(regionOf(el)?.textContent).toLowerCase().includes(words.toLowerCase());
    return { ...wayOf(el, innermost), kind, hasWords, back: back ? idOf(back) : 0 };
  });
}

/** @param {Element} el */
const floats = (el) => /dialog$/.test(roleOf(el)) || el.hasAttribute('popover') || ERROR_OVERLAY.test(el.localName) || styleOf(el).position === 'fixed';

/** The outermost layer over the page that an element is in. @param {Element} el @param {(layer: Element) => boolean} allowed */
function layerOf(el, allowed) {
  let layer = null;
  for (let e = /** @type {Element | null} */ (el); e && e !== document.body && allowed(e); e = parentOf(e)) {
    if (floats(e) || (!layer && styleOf(e).position === 'absolute' && e !== el)) layer = e;
  }
  return layer;
}

/** @param {Element} el */
const isUsable = (el) => (isControl(el) || isClickable(el)) && isReachable(el);

/** What a part of the page says and offers. @param {Element} scope @param {Element[]} controls */
function panelOf(scope, controls) {
  const innermost = controls.slice(0, MOST_WAYS).filter((el) => isControl(el) || !controls.some((other) => other !== el && (holds(el, other) || (isControl(other) && holds(other, el)))));
  const asks = (/** @type {Element} */ el) => isField(el) && !isDisabled(el) && !el.hasAttribute('readonly') && roleOf(el) !== 'searchbox';
  const dismisses = (/** @type {Element} */ el) => /close|dismiss/i.test(`${attr(el, 'class')} ${attr(el, 'id')} ${iconOf(el).split('#')[0]}`);
  return {
    scope: idOf(scope),
    text: clip(visibleText(scope), MOST_PANEL_TEXT),
    alerts: [scope, ...elementsIn(scope)].flatMap(statementsOf).map((el) => clip(visibleText(el), 199)).filter((text) => /\p{L}/u.test(text)),
    controls: innermost.map((el) => ({ ...wayOf(el, innermost), asks: asks(el), leads: leadsAway(el), dismisses: dismisses(el) })),
  };
}

/** The layer that covers an element. @param {number} by what is in the way @param {number[]} own elements that the flow has used */
function cover(by, own) {
  const used = own.map((id) => elements.get(id)?.deref()).filter((el) => el !== undefined);
  const isForeign = (/** @type {Element} */ e) => !used.length || !holds(e, used[0]);
  let layer = layerOf(elementOf(by), isForeign) ?? elementOf(by);
  if (!visibleText(layer)) { // only a backdrop
    const shown = allElements().filter((el) => floats(el) && isShown(el) && isForeign(el) && visibleText(el));
    layer = shown.findLast((el) => /dialog$/.test(roleOf(el))) ?? shown.at(-1) ?? layer;
  }
  return { ...panelOf(layer, elementsIn(layer).filter(isUsable)), floats: true, used: used.some((el) => holds(layer, el)) };
}

/** What has come up since a moment: a layer, or else the new part of the page. @param {string} moment */
function newPanel(moment) {
  const isChrome = (/** @type {Element} */ e) => ['navigation', 'banner', 'contentinfo'].includes(roleOf(e));
  const fresh = allElements().filter((el) => matches(el, MAY_BE_CONTROL) && isUsable(el) && isNewSince(el, moment));
  const layer = fresh.map((el) => (climb(el, isChrome) ? null : layerOf(el, () => true))).findLast(Boolean);
  if (layer) return { ...panelOf(layer, fresh.filter((el) => holds(layer, el))), floats: true };
  const controls = fresh.filter((el) => !climb(el, isChrome));
  const ownText = controls.reduce((length, el) => length + visibleText(el).length + 1, 0);
  const scope = controls.length && climb(controls[0], (e) => e === document.body || (controls.every((el) => holds(e, el)) && visibleText(e).length > ownText));
  return scope ? panelOf(scope, controls) : null;
}

Object.assign(api, {
  noteShown, noteWords, cameSince, openers, cover, newPanel,
  isNew: (/** @type {number} */ id, /** @type {string} */ moment) => isNewSince(elementOf(id), moment),
  isIn: (/** @type {number} */ id, /** @type {number[]} */ outer) => Boolean(climb(elementOf(id), (el) => outer.includes(ids.get(el) ?? 0))),
  anyNew: (/** @type {string} */ moment) => allElements().some((el) => isShown(el) && isNewSince(el, moment)),
});
