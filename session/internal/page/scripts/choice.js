// Choosing where the page does not say what its options are: plain drop-downs, and text fields that filter a list.

/** Whether an element was not on screen before the last drop-down was opened. @param {Element} el */
const isRevealed = (el) => moments.has('opening') && isNewSince(el, 'opening');

/** A class that names a drop-down or its face, and not one of its items or a "select-all" button. */
const DROPDOWN_CLASS = /(^|[^a-z])(select|dropdown|combo(box)?)([_-]+(toggle|trigger|control|value|input|wrapper|box))?(\s|$)/i;

/** Whether something that is no field by its role looks as if it opens a list. @param {Element} el */
function isPlainDropdown(el) {
  if (el.hasAttribute('aria-expanded') || /^(true|menu)$/.test(attr(el, 'aria-haspopup'))) return true;
  let depth = 0;
  const named = climb(el, (e) => ++depth > 3 || DROPDOWN_CLASS.test(attr(e, 'class')));
  if (!named || depth > 3) return false;
  // An item of an open menu is in something so named too, and pressing it would act.
  return named === el || (!PRESSABLE_ROLES.has(roleOf(el)) && !isFloating(el, named));
}

/** Whether an element is in a popup that another is not in. @param {Element} el @param {Element | null} other */
const isFloating = (el, other) => Boolean(climb(el, (e) => /absolute|fixed/.test(styleOf(e).position) && !holds(e, other)));

/** The outermost elements that have no block of text in them but their own. @param {Element[]} among */
function plainItems(among) {
  const isItem = (/** @type {Element} */ e) => isShown(e) && !isField(e) && visibleText(e) !== '' &&
    !elementsIn(e).some((inner) => !isInline(inner) && visibleText(inner) !== '');
  const items = new Set(among.filter(isItem));
  return [...items].filter((e) => !climb(parentOf(e), (outer) => items.has(outer)));
}

/** The items that opening a plain drop-down has shown. */
const revealedItems = () => plainItems(allElements().filter(isRevealed));

/** The items close to a text field that have its text, and invite a click. @param {HTMLInputElement} field */
function suggestionsFor(field) {
  const typed = field.value.trim().toLowerCase();
  const around = parentOf(housingOf(field));
  const invites = (/** @type {Element} */ e) => !isControl(e) && e.localName !== 'label' && !holds(e, field) &&
    (e.localName === 'li' || styleOf(e).cursor === 'pointer' || e.hasAttribute('onclick') || e.hasAttribute('onmousedown'));
  return typed && around ? plainItems(elementsIn(around).filter((e) => e.textContent?.toLowerCase().includes(typed) && invites(e))) : [];
}

/**
 * Takes the focus from a text field that filters a list, as going on to another element would, and resolves to whether it did.
 * It stays where that element may be one of its choices.
 * @param {number} id @param {number} nextID none in another document
 */
async function leaveFilter(id, nextID) {
  const [field, next] = [elementOf(id), nextID ? elementOf(nextID) : null];
  if (!(field instanceof HTMLInputElement) || focusedElement() !== field || field.list || next === field) return false;
  const saysSo = roleOf(field) === 'listbox' || field.hasAttribute('aria-autocomplete') || openerOf(field);
  if (!saysSo && !suggestionsFor(field).length) return false;
  const isChoice = (/** @type {Element} */ e) => /^(option|listbox|menu|menuitem|tree|grid)$/.test(roleOf(e)) && !holds(e, field);
  const movesOn = (/** @type {Element} */ e) => (isField(e) || roleOf(e) === 'button') && !climb(e, isChoice) && !isFloating(e, field) &&
    !visibleText(e).toLowerCase().includes(field.value.trim().toLowerCase()) && (isField(e) || e.getBoundingClientRect().width > 32);
  if (!next || !movesOn(next)) return false;
  dispatchEvent(new Event('edgepilot:leave'));
  field.blur();
  await nextIdle(100);
  await awaitTimers(true, 700);
  return true;
}

/** Whether a field's box shows a text beside it, as a tag or as its choice. @param {number} id @param {string} text */
function showsBeside(id, text) {
  const box = housingOf(elementOf(id));
  const says = (/** @type {Element} */ e) => visibleText(e).toLowerCase().includes(text.toLowerCase());
  return plainItems(elementsIn(box)).some((e) => says(e) && !isFloating(e, elementOf(id)) && !climb(e, (o) => roleOf(o) === 'option'));
}

/** The text field in which an open drop-down takes a search, or 0. @param {number} id */
function searchOf(id) {
  const [el, focused] = [elementOf(id), focusedElement()];
  const takesText = (/** @type {Element | null} */ e) =>
    e instanceof HTMLInputElement && methodOf(e) === 'text' && !e.readOnly && isShown(e);
  const found = elementsIn(el).find(takesText) ?? (focused && takesText(focused) && isRevealed(focused) ? focused : null);
  return found ? idOf(found) : 0;
}

/** The parts of a date or time that is entered piece by piece. @param {Element} el @returns {{node: number, unit: string}[]} */
function segmentsOf(el) {
  const parts = el.querySelectorAll('[role=spinbutton]:not(input)');
  if (parts.length < 2 || parts.length > 8) return [];
  const unitOf = (/** @type {Element} */ part) => {
    const words = `${attr(part, 'data-type')} ${attr(part, 'data-segment')} ${attr(part, 'aria-label')}`.toLowerCase();
    if (/dayperiod|meridiem|am\/pm/.test(words)) return 'period';
    return /year|month|day|hour|minute|second/.exec(words)?.[0] ?? { 9999: 'year', 31: 'day' }[attr(part, 'aria-valuemax')] ?? '';
  };
  const segments = [...parts].map((part) => ({ node: idOf(part), unit: unitOf(part) }));
  const units = new Set(segments.map((segment) => segment.unit));
  return units.has('') || units.size < segments.length ? [] : segments;
}
