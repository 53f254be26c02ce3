// A component may give its role and state through ElementInternals, which no script can read. Go asks Chrome.

/** @typedef {Record<string, string>} Implied The attributes that would say the same. */

/** The calls that only look, and so can be made again with Chrome's answers. */
const LOOKS = new Set(['snapshot', 'query', 'survey', 'state', 'subject', 'optionsOf', 'inventory']);
const IMPLIED_STATE = /^aria-(checked|pressed|expanded|selected|disabled|readonly|valuenow|valuetext)$/;

/** @type {WeakMap<Element, Implied>} */
const implications = new WeakMap();
/** @type {Map<string, boolean>} Whether a kind of component implies anything. One of each is asked about, as most do not. */
const kindImplies = new Map();
/** @type {Map<string, {at: number, lasts: number}>} A component may get its role late, so a no lasts twice as long as the last. */
const denials = new Map();
const FIRST_DENIAL_MS = 500;
/** @type {Map<Element | string, Element>} What this call has had to guess at. */
const unsure = new Map();
/** @type {Record<number, Implied | null>} Chrome's answers for this call: null where it cannot tell now. */
let answers = {};

/** @param {Element} el */
const kindOf = (el) => `${el.localName} ${el.getAttribute('role')} ${el.hasAttribute('tabindex')}`;

/** @param {typeof answers} told */
function takeAnswers(told) {
  answers = told;
  unsure.clear();
  for (const [kind, { at, lasts }] of denials) {
    if (kindImplies.get(kind) === false && performance.now() > at + lasts) kindImplies.delete(kind);
  }
  for (const [id, facts] of Object.entries(told)) {
    const el = elements.get(Number(id))?.deref();
    if (!el || !facts) continue;
    const wraps = /^(text|search|combo)box$|^spinbutton$/.test(facts.role) && shadowOf(el)?.querySelector('input, textarea');
    const adds = el.hasAttribute('role') ? facts['aria-checked'] && !el.hasAttribute('aria-checked') : facts.role && !wraps;
    const kind = kindOf(el);
    kindImplies.set(kind, Boolean(adds || kindImplies.get(kind)));
    if (kindImplies.get(kind)) implications.set(el, adds ? facts : {});
    else denials.set(kind, { at: performance.now(), lasts: 2 * (denials.get(kind)?.lasts ?? FIRST_DENIAL_MS / 2) });
  }
}

/** Whether Chrome can tell of it now. @param {Element} el */
const isExposed = (el) => cached('exposed', el, () => {
  const modal = cached('modal', document, () => [...document.querySelectorAll('dialog:modal')].at(-1) ?? null);
  const isShut = (/** @type {Element} */ e) => e.hasAttribute('inert') || e.getAttribute('aria-hidden') === 'true';
  return el.checkVisibility({ visibilityProperty: true }) && !climb(el, isShut) && (!modal || holds(modal, el));
});

/** What a component implies in place of an attribute. @param {Element} el @param {string} name */
function implied(el, name) {
  if (!String(el.localName).includes('-') || !matches(el, ':defined') || kindImplies.get(kindOf(el)) === false) return '';
  const facts = implications.get(el);
  const mayDiffer = !facts || (facts.role && (IMPLIED_STATE.test(name) || (name === 'aria-label' && name in facts)));
  if (mayDiffer && !((ids.get(el) ?? 0) in answers) && isExposed(el)) unsure.set(kindImplies.has(kindOf(el)) ? el : kindOf(el), el);
  return facts?.[name] ?? '';
}
