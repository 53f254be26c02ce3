// The page's controls, for an audit.

const MOST_AUDITED = 400;

/** @param {Element} el */
function isFocusable(el) {
  const focusable = (/** @type {Element} */ e) => /** @type {HTMLElement} */ (e).tabIndex >= 0 && (e.localName !== 'a' || e.hasAttribute('href') || e.hasAttribute('tabindex'));
  // The items of a composite widget are reached with the arrow keys.
  return ['option', 'menuitem', 'menuitemradio', 'menuitemcheckbox', 'tab', 'treeitem', 'radio'].includes(roleOf(el)) || isDisabled(el) ||
    roleOf(el) === 'textbox' || Boolean(climb(el, (e) => e.localName === 'label' || (focusable(e) && e !== document.body))) || elementsIn(el).some(focusable);
}

function inventory() {
  return allElements()
    .filter((el) => (isControl(el) || el.localName === 'img' || (isClickable(el) && !climb(el, isControl))) && el.localName !== 'option' &&
      isReachable(el) && attr(el, 'aria-hidden') !== 'true')
    .slice(0, MOST_AUDITED)
    .map((el) => ({
      node: idOf(el),
      role: isControl(el) || el.localName === 'img' ? roleOf(el) : 'clickable',
      words: clip(el.localName === 'img' ? attr(el, 'src').replace(/^data:.*|\?.*|.*\//g, '') : nameOf(el), 60),
      markup: describe(el).replace(/>.*/s, '>'),
      sharedId: hasSharedID(el) ? attr(el, 'id') : '',
      testId: testIDOf(el),
      field: isField(el),
      labelled: isField(el) && Boolean(givenLabel(el) || attr(el, 'title')),
      decorative: el.localName === 'img' && (el.getAttribute('alt') === '' || ['none', 'presentation'].includes(attr(el, 'role'))),
      focusable: el.localName === 'img' || isFocusable(el),
    }));
}
