// Fields: what kind each is, what it holds, and the parts of filling that input events cannot do.

/** Inputs whose value is set as a whole: their keys depend on the locale, or there are none. */
const SET_TYPES = ['date', 'time', 'datetime-local', 'month', 'week', 'color', 'range'];

function focusedElement() {
  let el = document.activeElement;
  for (let inner = el && shadowOf(el)?.activeElement; inner; inner = shadowOf(inner)?.activeElement) el = inner;
  return el;
}

/** The field that a label, wrapper or component stands for. @param {Element} el @returns {Element} */
function fieldOf(el) {
  if (isField(el) || roleOf(el) === 'radiogroup' || el.hasAttribute('aria-pressed') || el.hasAttribute('aria-checked')) return el;
  if (segmentsOf(el).length) return el;
  const label = el.closest('label');
  const fields = label ? allElements().filter((field) => isField(field) && labelsOf(field).includes(label))
    : elementsIn(el).filter((field) => (isField(field) && (isReachable(field) || attr(field, 'type') === 'file')) && roleOf(field) !== 'listbox');
  if (fields.length === 1 || (fields.length > 1 && boxesOf(fields[0]).length === fields.length)) return fields[0];
  return climb(el, (e) => roleOf(e) === 'textbox') ?? el;
}

/** The boxes of a code that is split into one for each character, from this one on. @param {Element} el */
function boxesOf(el) {
  const isBox = (/** @type {Element} */ e) => e instanceof HTMLInputElement && e.maxLength === 1;
  let depth = 0;
  const group = isBox(el) && climb(el, (e) => ++depth > 4 || e.querySelectorAll('input').length > 1);
  const boxes = group ? [...group.querySelectorAll('input')].filter(isBox) : [];
  return boxes.slice(Math.max(boxes.indexOf(/** @type {HTMLInputElement} */ (el)), 0));
}

/** Waits for the page to move the focus to a split code's next box, and moves it if the page does not. @param {number} id */
async function nextBox(id) {
  const empty = () => boxesOf(elementOf(id)).find((box) => !box.value);
  for (let frames = 0; frames < 6 && empty() && focusedElement() !== empty(); frames++) await nextFrame();
  empty()?.focus();
}

/** @param {Element} el @returns {'' | 'true' | 'false' | 'mixed' | string} */
function checkedOf(el) {
  // A component that cancels the click leaves the input's own state behind.
  if (isToggleInput(el) && !(keepsAriaChecked.has(el) && attr(el, 'aria-checked'))) return el.indeterminate ? 'mixed' : String(el.checked);
  return attr(el, 'aria-checked') || attr(el, 'aria-pressed') || (['checkbox', 'radio', 'switch'].includes(roleOf(el)) ? 'false' : '');
}

/** The on or off state that a click on an element changes, such as "expanded=true". @param {Element} el */
function toggleOf(el) {
  const mayWrapOne = () => el.closest('label') || (el.childElementCount <= 4 && el.getBoundingClientRect().height < 60 && !isRowLike(el));
  const control = !isControl(el) && mayWrapOne() ? fieldOf(el) : el;
  if (checkedOf(control)) return `${attr(control, 'aria-pressed') ? 'pressed' : 'checked'}=${checkedOf(control)}`;
  const details = el.localName === 'summary' && parentElementOf(el);
  if (details instanceof HTMLDetailsElement) return `expanded=${details.open}`;
  if (/^(true|false)$/.test(attr(el, 'aria-expanded'))) return `expanded=${attr(el, 'aria-expanded')}`;
  const isOneOfSeveral = roleOf(el) === 'option' && climb(el, (e) => attr(e, 'aria-multiselectable') === 'true');
  return isOneOfSeveral ? `selected=${attr(el, 'aria-selected') === 'true'}` : '';
}

/** @param {Element} el */
function heldValue(el) {
  if (el instanceof HTMLSelectElement) return [...el.selectedOptions].map((option) => tidy(option.label)).join(', ');
  if (el instanceof HTMLInputElement && el.type === 'file') return [...(el.files ?? [])].map((file) => file.name).join(', ');
  if (isEditorInput(el)) return visibleText(housingOf(el));
  if (el instanceof HTMLInputElement && !el.value && isPicker(el)) return shownChoice(el);
  if (el instanceof HTMLInputElement || el instanceof HTMLTextAreaElement) return el.value;
  if (roleOf(el) === 'textbox' && el instanceof HTMLElement) return el.innerText.replace(/\n$/, '');
  if (handleValueOf(el)) return handleValueOf(el);
  return attr(el, 'aria-valuetext') || attr(el, 'aria-valuenow') || (roleOf(el) === 'combobox' ? shownChoice(el) : visibleText(el));
}

/** The value of a slider that tells it only by where its one handle is. @param {Element} el */
function handleValueOf(el) {
  const handles = roleOf(el) === 'slider' && !el.hasAttribute('aria-valuenow') ? el.querySelectorAll('[tabindex][style*="%"]') : [];
  const { left = '', bottom = '' } = handles.length === 1 ? /** @type {HTMLElement} */ (handles[0]).style : {};
  if (!(left || bottom).endsWith('%') || !el.hasAttribute('aria-valuemax')) return '';
  const [least, most] = [Number(attr(el, 'aria-valuemin')), Number(attr(el, 'aria-valuemax'))];
  return String(Number((least + (most - least) * parseFloat(left || bottom) / 100).toPrecision(5)));
}

/** The element that says of a field that it opens a list: the field itself, or a wrapper close around it. @param {Element} field */
function openerOf(field) {
  let depth = 0;
  const opener = climb(field, (e) => ++depth > 5 || roleOf(e) === 'combobox' || attr(e, 'aria-haspopup') === 'listbox');
  return depth > 5 ? null : opener;
}

/** Whether an input only shows what is chosen from its list. @param {HTMLInputElement} el */
const isPicker = (el) => (el.readOnly || el.inputMode === 'none') && Boolean(openerOf(el));

/** The text in a drop-down's box, without a label that floats in it. @param {Element} el */
function shownChoice(el) {
  const box = el instanceof HTMLInputElement ? housingOf(el) : el;
  return [...box.querySelectorAll('label')].reduce((text, label) => tidy(text.replace(visibleText(label), '')), visibleText(box));
}

/** Why what is typed here must stay secret, if it must. @param {Element} el */
function secretKindOf(el) {
  const purpose = attr(el, 'autocomplete').toLowerCase();
  if (attr(el, 'type').toLowerCase() === 'password' || purpose.includes('password') || wasPassword.has(el)) return 'PASSWORD';
  if (purpose.includes('one-time-code')) return 'CODE';
  return purpose.includes('cc-number') ? 'CARD' : purpose.includes('cc-csc') ? 'CARD_CODE' : '';
}

/** How a field is filled. It follows from the element, not from its role. @param {Element} el */
function methodOf(el) {
  const role = roleOf(el);
  if (el instanceof HTMLSelectElement) return 'select';
  if (checkedOf(el) !== '') return 'toggle';
  if (isEditorInput(el)) return 'editor';
  if (el instanceof HTMLInputElement) {
    if (el.type === 'file') return 'file';
    if (thumbOf(el)) return 'slider'; // its page may store a value only when a key or the pointer lets go
    if (SET_TYPES.includes(el.type)) return 'set';
    if (BUTTON_TYPES.has(el.type)) return '';
    if (isPicker(el)) return 'dropdown';
    return el.readOnly && isPlainDropdown(el) ? 'plain' : role === 'listbox' ? 'filter' : 'text';
  }
  if (el instanceof HTMLTextAreaElement) return 'text';
  if (segmentsOf(el).length) return 'segments';
  if (el instanceof HTMLElement && el.isContentEditable) return role === 'spinbutton' ? 'segments' : 'rich';
  if (role === 'combobox' || attr(el, 'aria-haspopup') === 'listbox') return 'dropdown';
  if (role === 'listbox' || role === 'radiogroup' || el.querySelector('input[type=radio]')) return 'choices';
  return role === 'slider' || role === 'spinbutton' ? 'slider' : isPlainDropdown(el) ? 'plain' : '';
}

/** @param {Element} el @param {string} attribute */
function stateOf(el, attribute = '') {
  const boxes = boxesOf(el);
  const select = el instanceof HTMLOptionElement ? el.closest('select') : null;
  const toggle = checkedOf(el) === '' ? fieldOf(el) : el;
  return {
    visible: isReachable(el) && (isField(el) || !isTransparent(el)),
    enabled: !isDisabled(el),
    readOnly: el.hasAttribute('readonly') || attr(el, 'aria-readonly') === 'true' || (roleOf(el) === 'textbox' && !methodOf(el)),
    texts: isField(el) && checkedOf(el) === '' ? [heldValue(el)] : [visibleText(el), visibleText(el, true)],
    value: heldValue(el),
    values: el instanceof HTMLSelectElement ? [...el.selectedOptions].map((option) => option.value) : [],
    joined: boxes.length > 1 ? boxes.map((box) => box.value).join('') : '',
    boxes: boxes.length,
    number: el instanceof HTMLInputElement ? el.value : attr(el, 'aria-valuenow') || handleValueOf(el) || attr(el, 'aria-valuetext'),
    multiple: attr(el, 'aria-multiselectable') === 'true',
    checked: checkedOf(toggle),
    toggle: toggleOf(el),
    attribute: attribute ? el.getAttribute(attribute) : null,
    method: methodOf(el),
    secret: secretKindOf(el),
    expanded: methodOf(el) === 'dropdown' ? attr(openerOf(el) ?? el, 'aria-expanded') : '',
    radio: roleOf(el) === 'radio',
    select: select ? idOf(select) : 0,
    identity: identityOf(el),
    additions: additionCount,
    changes: changeCount,
    description: describe(el),
  };
}

/**
 * Gives an element the focus. Returns why it cannot take keys, or nothing.
 * @param {number} id
 * @param {boolean} selectAll
 * @returns {Hindrance | null}
 */
function focus(id, selectAll) {
  const el = /** @type {HTMLElement} */ (elementOf(id));
  if (!isReachable(el)) return { kind: 'hidden' };
  if (isDisabled(el)) return { kind: 'disabled' };
  if (modalOver(el)) return coveredBy(modalOver(el));
  if (!holds(el, focusedElement()) || el === document.body || (window !== top && !document.hasFocus())) { // a body is active by default
    if (window !== top) window.focus();
    el.focus({ preventScroll: true });
  }
  if (!holds(el, focusedElement())) {
    const inner = elementsIn(el).find((e) => isField(e) && isReachable(e)) ?? (isField(el) ? el.querySelector('[tabindex]') : null);
    /** @type {HTMLElement | null} */ (inner)?.focus({ preventScroll: true });
  }
  memos = new Map();
  if (modalOver(el)) return coveredBy(modalOver(el)); // leaving the last field has opened it
  const focused = focusedElement();
  if (!holds(el, focused)) return { kind: 'unfocusable', what: focused ? describe(focused) : '' };
  if (selectAll && (el instanceof HTMLInputElement || el instanceof HTMLTextAreaElement)) el.select();
  return null;
}

/** @param {Element} el */
function announceChange(el) {
  tookInputAt = performance.now();
  el.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  el.dispatchEvent(new Event('change', { bubbles: true }));
}

/** Sets a date, time, colour or range. Returns false if the input does not take that form. @param {number} id @param {string} value */
function setValue(id, value) {
  const el = /** @type {HTMLInputElement} */ (elementOf(id));
  const probe = /** @type {HTMLInputElement} */ (el.cloneNode());
  probe.value = value;
  if (el.type === 'range' ? Number(probe.value) !== Number(value) : el.type === 'color' ? probe.value !== value.toLowerCase() : probe.value === '' && value !== '') return false;
  el.focus({ preventScroll: true });
  el.value = value;
  announceChange(el);
  return true;
}

/** The options of a select, a list box or a radio group; of an open drop-down, those in its popup. @param {number} id */
function optionsOf(id) {
  const el = elementOf(id);
  if (el instanceof HTMLSelectElement) {
    return [...el.options].map((option) => ({ node: idOf(option), label: tidy(option.label), value: option.value, disabled: matches(option, ':disabled') || option.hidden, selected: option.selected }));
  }
  const isOption = (/** @type {Element} */ e) => ['option', 'radio', 'menuitemradio'].includes(roleOf(e));
  const popup = [el, openerOf(el) ?? el].map((e) => rootOf(el).getElementById(attr(e, 'aria-controls') || attr(e, 'aria-owns'))).find(Boolean);
  const options = (/** @type {Element[]} */ among) => among.filter((e) => isOption(e) && e.localName !== 'option' && isReachable(e) && !climb(parentOf(e), isOption));
  let found = options(elementsIn(popup ?? el));
  if (!found.length && methodOf(el) !== 'choices') {
    found = options(allElements()).filter((e) => roleOf(e) !== 'radio' && (methodOf(el) !== 'plain' || isRevealed(e)));
    // Some libraries keep their ARIA options for screen readers, and draw plain ones beside them.
    if (!found.length && popup?.parentElement) found = elementsIn(popup.parentElement).filter((e) => isShown(e) && (isClickable(e) || e.hasAttribute('title')));
    const opens = /plain|dropdown/.test(methodOf(el));
    if (!found.length) found = opens ? revealedItems() : suggestionsFor(/** @type {HTMLInputElement} */ (el));
  }
  return found.map((option, index) => ({
    node: idOf(option), first: index === 0, label: nameOf(option) || visibleText(option),
    value: attr(option, 'value') || attr(option, 'data-value'), disabled: isDisabled(option),
    selected: checkedOf(option) === 'true' || attr(option, 'aria-selected') === 'true',
  }));
}

/** An option of a closed select has no box to click, so it is chosen through the select. @param {number} id @param {number[]} chosen */
function choose(id, chosen) {
  const select = /** @type {HTMLSelectElement} */ (elementOf(id));
  const options = chosen.map(elementOf);
  if (!select.multiple && options.length !== 1) return false;
  select.focus({ preventScroll: true });
  for (const option of select.options) option.selected = options.includes(option);
  announceChange(select);
  return true;
}
