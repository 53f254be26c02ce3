// What the page says has gone wrong.

const MOST_ALERTS = 3;
const ERROR_CLASS = /(^|[\s_-])(error|errors|danger|invalid|negative|failure)($|[\s_-])/i;
/** Development servers draw their error over the page in an element of their own. */
const ERROR_OVERLAY = /error-overlay|^nextjs-portal$/;

/** The elements in which an element states an error, if it does. @param {Element} el @returns {Element[]} */
function statementsOf(el) {
  if (attr(el, 'aria-invalid') === 'true') {
    const ids = `${attr(el, 'aria-errormessage') || attr(el, 'aria-describedby')}`.split(/\s+/);
    return ids.map((id) => rootOf(el).getElementById(id)).filter((message) => message !== null);
  }
  if (ERROR_OVERLAY.test(el.localName)) {
    const dialogs = elementsIn(el).filter((e) => /dialog$/.test(roleOf(e)));
    return dialogs.length || el.localName === 'nextjs-portal' ? dialogs : [el];
  }
  // A red button, or a field's red box with its label, states nothing.
  const classed = ERROR_CLASS.test(attr(el, 'class')) && el !== document.body && el.localName !== 'label' && !climb(el, isControl) &&
    !el.querySelector('input, select, textarea') && ![...el.querySelectorAll('a, button')].some((e) => contentOf(e) === contentOf(el));
  return classed || roleOf(el) === 'alert' ? [el] : [];
}

function alerts() {
  const stating = allElements().flatMap(statementsOf);
  const texts = stating.filter((el) => !stating.some((outer) => outer !== el && holds(outer, el))).map((el) => clip(visibleText(el), 199));
  return [...new Set(texts.filter((text) => /\p{L}/u.test(text)))].slice(0, MOST_ALERTS);
}
