// Roles, names and labels as the page can estimate them. Chrome has the last word on finalists.

const BUTTON_TYPES = new Set(['button', 'submit', 'reset', 'image']);
/** @type {Record<string, string>} */
const INPUT_ROLES = { checkbox: 'checkbox', radio: 'radio', range: 'slider', number: 'spinbutton', search: 'searchbox', file: 'button', hidden: '' };
/** @type {Record<string, string>} */
const TAG_ROLES = {
  __proto__: /** @type {any} */ (null),
  button: 'button', summary: 'button', textarea: 'textbox', option: 'option', img: 'img', nav: 'navigation', main: 'main',
  form: 'form', dialog: 'dialog', table: 'table', tr: 'row', td: 'cell', th: 'columnheader', ul: 'list', ol: 'list', li: 'listitem',
  fieldset: 'group', article: 'article', aside: 'complementary', section: 'region', header: 'banner', footer: 'contentinfo',
  output: 'status', progress: 'progressbar', meter: 'meter', p: 'paragraph', iframe: 'iframe', frame: 'iframe',
  h1: 'heading', h2: 'heading', h3: 'heading', h4: 'heading', h5: 'heading', h6: 'heading',
};
const FIELD_ROLES = new Set(['textbox', 'searchbox', 'spinbutton', 'slider', 'combobox', 'listbox', 'checkbox', 'radio', 'switch']);
const PRESSABLE_ROLES = new Set(['button', 'link', 'menuitem', 'menuitemcheckbox', 'menuitemradio', 'tab', 'option', 'treeitem']);

/** @param {Element} el @returns {string} */
function roleOf(el) {
  const plain = !el.hasAttributes();
  const given = !plain && el.getAttribute('role')?.trim().split(/\s+/)[0].toLowerCase();
  // What can be typed into is a field, also where it calls itself an application or a document.
  const editable = plain ? null : el.getAttribute('contenteditable');
  const edits = (editable !== null && editable !== 'false') || (el.localName === 'body' && document.designMode === 'on');
  if (given && given !== 'none' && given !== 'presentation' && /^[a-z-]{1,24}$/.test(given)) {
    return edits && !FIELD_ROLES.has(given) && !PRESSABLE_ROLES.has(given) ? 'textbox' : given;
  }
  switch (el.localName) {
    case 'a':
    case 'area':
      return el.hasAttribute('href') ? 'link' : '';
    case 'input': {
      const { type } = /** @type {HTMLInputElement} */ (el);
      return BUTTON_TYPES.has(type) ? 'button' : (INPUT_ROLES[type] ?? (el.hasAttribute('list') ? 'combobox' : 'textbox'));
    }
    case 'select': {
      const { multiple, size } = /** @type {HTMLSelectElement} */ (el);
      return multiple || size > 1 ? 'listbox' : 'combobox';
    }
  }
  if (edits) return 'textbox';
  return TAG_ROLES[el.localName] ?? (given ? '' : implied(el, 'role'));
}

/** Whether it holds a value, and so is known by a label rather than by its own text. @param {Element} el */
function isField(el) {
  const role = roleOf(el);
  return FIELD_ROLES.has(role) || (role === 'button' &&
    (attr(el, 'type') === 'file' || (attr(el, 'aria-haspopup') === 'listbox' && el.hasAttribute('aria-labelledby'))));
}

/** @param {Element} el */
function isControl(el) {
  const role = roleOf(el);
  return FIELD_ROLES.has(role) || PRESSABLE_ROLES.has(role);
}

/** Whether an element that is no control by its role still invites a click or a drag. @param {Element} el */
function isClickable(el) {
  if (el === document.body || el === document.documentElement) return false;
  if (el.hasAttribute('onclick') || attr(el, 'draggable') === 'true') return true;
  const { cursor } = styleOf(el);
  const parent = parentOf(el);
  return ['pointer', 'grab', 'move'].includes(cursor) && el.localName !== 'label' && (!parent || styleOf(parent).cursor !== cursor);
}

/** @param {Element} el @param {'::before' | '::after'} which */
function pseudoText(el, which) {
  const found = /^"(.*)"$/.exec(getComputedStyle(el, which).content);
  return found && /[\p{L}\p{N}]/u.test(found[1]) ? found[1] : '';
}

/**
 * The words in an element, as its accessible name would have them.
 * @param {Element} root
 * @param {Element} [skip] a field, within its own label
 */
function contentOf(root, skip) {
  let text = '';
  const hiddenRoot = !root.checkVisibility();
  const visit = (/** @type {Element} */ el) => {
    for (const child of childrenOf(el)) {
      if (text.length > 400) return;
      if (!isElement(child)) {
        if (nodeTypeOf(child) === Node.TEXT_NODE) text += child.nodeValue;
      } else if (child.localName === 'title' && el instanceof SVGElement) {
        text += ` ${child.textContent} `;
      } else if (child !== skip && !UNRENDERED.has(child.localName) && attr(child, 'aria-hidden') !== 'true' &&
        !['select', 'textarea', 'input'].includes(child.localName) && (hiddenRoot || styleOf(child).display !== 'none')) {
        const named = attr(child, 'aria-label') || attr(child, 'alt');
        const gap = named || !isInline(child) ? ' ' : '';
        text += gap + named;
        if (!named) visit(child);
        text += gap;
      }
    }
  };
  visit(root);
  return tidy(text);
}

/** @param {Element} el @returns {Document | ShadowRoot} */
const rootOf = (el) => /** @type {Document | ShadowRoot} */ (el.getRootNode());

/** @param {Element} el */
function hasSharedID(el) {
  const id = attr(el, 'id');
  if (!id) return false;
  const counts = cached('ids', rootOf(el), (root) => {
    /** @type {Map<string, number>} */
    const seen = new Map();
    for (const other of root.querySelectorAll('[id]')) seen.set(attr(other, 'id'), (seen.get(attr(other, 'id')) ?? 0) + 1);
    return seen;
  });
  return (counts.get(id) ?? 0) > 1;
}

/** Of several elements that bear one id, those that share the smallest ancestor with el. @param {Element} el @param {Element[]} bearers */
function closestOf(el, bearers) {
  if (bearers.length < 2) return bearers;
  const around = climb(el, (ancestor) => bearers.some((bearer) => ancestor.contains(bearer)));
  const inside = bearers.filter((bearer) => around?.contains(bearer));
  const preceding = inside.filter((bearer) => bearer.compareDocumentPosition(el) & Node.DOCUMENT_POSITION_FOLLOWING);
  return isToggleInput(el) && inside.length > preceding.length ? [inside[preceding.length]] : (preceding.length ? preceding : inside).slice(-1);
}

/** A field's labels. Where fields share an id, the browser gives all labels to the first; a person reads the nearest. @param {Element} el */
function labelsOf(el) {
  const index = cached('labels', rootOf(el), (root) => Map.groupBy(root.querySelectorAll('label[for]'), (label) => attr(label, 'for')));
  const pointing = (attr(el, 'id') && index.get(attr(el, 'id'))) || [];
  const labels = hasSharedID(el) ? closestOf(el, pointing) : pointing;
  const wrapping = el.closest('label');
  return wrapping && !labels.includes(wrapping) ? [wrapping, ...labels] : labels;
}

/** @param {Element} el @returns {Element[]} */
function labellersOf(el) {
  return attr(el, 'aria-labelledby').split(/\s+/).filter(Boolean).flatMap((id) => {
    const first = rootOf(el).getElementById(id);
    return first && hasSharedID(first) ? closestOf(el, [...rootOf(el).querySelectorAll(`#${CSS.escape(id)}`)]) : (first ?? []);
  });
}

/** The label that the page gives a field. @param {Element} el */
function givenLabel(el) {
  const words = (/** @type {Element[]} */ labels) => tidy(labels.map((label) => contentOf(label, el)).join(' '));
  return words(labellersOf(el).filter((label) => !holds(el, label))) || tidy(attr(el, 'aria-label')) || words(labelsOf(el)) ||
    (el.localName === 'input' || !['checkbox', 'radio', 'switch'].includes(roleOf(el)) ? '' : contentOf(el));
}

/** The text that a person takes for the label of a field that has none. @param {Element} el */
function guessedLabel(el) {
  const after = isToggleInput(el);
  const usable = (/** @type {Node} */ node) => (isElement(node) ? contentOf(node) : nodeTypeOf(node) === Node.TEXT_NODE ? tidy(node.nodeValue) : '');
  let node = /** @type {Element | null} */ (el);
  // Further out, or beyond a stepper's wordless buttons, only a <label> counts.
  let far = false;
  for (let depth = 0; node && depth < 5 && node.localName !== 'form' && node.localName !== 'body'; depth++, node = parentOf(node)) {
    if (node.localName === 'td' && parentElementOf(node)?.children.length !== 2) break; // a grid: its row and column tell
    let sibling = after ? node.nextSibling : node.previousSibling;
    for (; sibling; sibling = after ? sibling.nextSibling : sibling.previousSibling) {
      if (isElement(sibling) && (UNRENDERED.has(sibling.localName) || !sibling.checkVisibility())) continue;
      if (isElement(sibling) && !after && roleOf(sibling) === 'button' && !/\p{L}/u.test(sibling.textContent ?? '')) {
        far = true;
        continue;
      }
      if (isElement(sibling) && (isControl(sibling) || sibling.querySelector('input:not([type=hidden]), select, textarea, button, a[href]') ||
        ['heading', 'status', 'alert'].includes(roleOf(sibling)) || sibling.localName === 'legend')) return '';
      const text = usable(sibling);
      if (!/\p{L}{2}/u.test(text)) continue;
      const isLabel = isElement(sibling) && (sibling.localName === 'label' || sibling.querySelector('label'));
      return text.length <= 60 && (isLabel || !(far || depth > 2 || el.hasAttribute('placeholder'))) ? text : '';
    }
  }
  return '';
}

/** @param {Element} el */
const labelOf = (el) => cached('label', el, () => givenLabel(el) || tidy(attr(el, 'title')) || guessedLabel(el));
/** @param {Element} el */
const placeholderOf = (el) => tidy(attr(el, 'placeholder') || attr(el, 'aria-placeholder') || attr(el, 'data-placeholder'));

/** The name that an author gave outright. @param {Element} el */
function givenName(el) {
  return tidy(labellersOf(el).map((label) => contentOf(label)).join(' ')) || tidy(attr(el, 'aria-label'));
}

/** @param {Element} el */
function ownWords(el) {
  if (el instanceof HTMLInputElement) return tidy(el.alt || el.value || (el.type === 'submit' ? 'Submit' : el.type === 'reset' ? 'Reset' : ''));
  return contentOf(el) || tidy(attr(el, 'alt') || attr(el, 'title'));
}

/** What an element is called in a snapshot. @param {Element} el */
function nameOf(el) {
  if (isField(el)) return labelOf(el) || placeholderOf(el);
  return givenName(el) || ownWords(el) || (isControl(el) ? tidy(pseudoText(el, '::before') + pseudoText(el, '::after')) : '');
}

const ICONS = 'svg, img, i, [class*=icon], [class*=Icon]';
/** The prefixes by which icon sets name a glyph among an element's other classes. */
const ICON_SET = /^(mdi|fa|bi|pi|ti|ri|lucide|octicon|anticon|glyphicon|el-icon)-(?!(solid|regular|light|fw|lg|sm|xs)$)(?=[a-z])/;
const ICON_NOISE = /^(icons?|svg|fa[srlb]?|bi|mdi|octicon|anticon|lucide|material|root|sm|md|lg|xs|xl|inline|fw|btn|button)$/i;

/** An icon as "name#drawing": what the page calls it, and a hash of its outline. @param {Element} el */
function iconOf(el) {
  const icon = el.querySelector(ICONS) ?? (matches(el, ICONS) ? el : null);
  if (!icon) return '';
  const svg = icon.localName === 'svg' ? icon : icon.querySelector('svg');
  const use = svg?.querySelector('use');
  const file = attr(icon, 'src').startsWith('data:') ? '' : attr(icon, 'src') || (use ? attr(use, 'href') || attr(use, 'xlink:href') : '');
  const classes = attr(icon, 'class').split(/\s+/).filter((token) => !/\d|^(css|sc)-/.test(token));
  const glyphs = classes.filter((token) => ICON_SET.test(token));
  const ligature = icon !== el && /^[a-z][a-z_\d]+$/.test(tidy(icon.textContent)) ? tidy(icon.textContent) : '';
  const name = ligature || attr(svg ?? icon, 'data-icon') || attr(icon, 'data-testid') ||
    file.replace(/\?.*/, '').replace(/.*[/#]/, '').replace(/\..*/, '') ||
    [...new Set((glyphs.length ? glyphs.map((token) => token.replace(ICON_SET, '')) : classes).flatMap((token) => token.split(/[-_]+/)))]
      .filter((word) => word && !ICON_NOISE.test(word)).join('-') || (icon === el ? '' : tidy(icon.textContent));
  const outline = svg ? [...svg.querySelectorAll('path, polygon, polyline')].map((shape) => attr(shape, 'd') || attr(shape, 'points')).join('') : '';
  let hash = 0;
  for (let i = 0; i < outline.length; i++) hash = (Math.imul(hash, 31) + outline.charCodeAt(i)) >>> 0;
  // Letters only: numbers in a text are masked when look-alikes are grouped.
  const drawing = outline && '#' + hash.toString(26).replace(/\d/g, (digit) => 'qrstuvwxyz'[Number(digit)]);
  return clip(name, 40) + drawing;
}

/** Names an element in a message. @param {Element} el */
function describe(el) {
  const mark = attr(el, 'id') ? ` id="${clip(attr(el, 'id'), 30)}"` : attr(el, 'class') ? ` class="${clip(attr(el, 'class'), 30)}"` : '';
  const words = clip(nameOf(el), 50);
  return `<${el.localName}${mark}>${words && ' ' + words}`;
}
