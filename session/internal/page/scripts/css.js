// CSS selectors with :has-text("…"), which the browser does not know. The rest of each compound is still the browser's to match.

/** @typedef {(el: Element, anchor: Element | Document) => boolean} Test `anchor` is what :scope stands for */

/**
 * Cuts a selector where a separator stands outside all quotes and brackets. Each piece starts with its separator.
 * @param {string} selector @param {RegExp} separator
 */
function cutSelector(selector, separator) {
  const pieces = [''];
  let depth = 0;
  for (const [token] of selector.matchAll(/"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\\.|\s*[>+~,]\s*|\s+|./gs)) {
    if (!depth && separator.test(token)) pieces.push('');
    depth += '(['.includes(token) ? 1 : ')]'.includes(token) ? -1 : 0;
    pieces[pieces.length - 1] += token;
  }
  return pieces;
}

/** All the text in an element, shown or not, through shadow roots. @param {Element} el @returns {string} */
function deepText(el) {
  return cached('deepText', el, () => (el instanceof HTMLInputElement && BUTTON_TYPES.has(el.type) ? el.value : '') +
    childrenOf(el).map((child) => (isElement(child)
      ? (UNRENDERED.has(child.localName) ? '' : deepText(child))
      : nodeTypeOf(child) === Node.TEXT_NODE ? child.nodeValue : '')).join(''));
}

/** @param {string} quoted @returns {Test} */
function textTest(quoted) {
  const words = /^(["'])(.*)\1$/s.exec(quoted.trim())?.[2].replace(/\\(.)/gs, '$1');
  if (words === undefined) throw new Error(':has-text() takes a quoted text, as in tr:has-text("Pay")');
  const want = tidy(words).toLowerCase();
  const squeezed = want.replaceAll(' ', '');
  // Cells touch in the markup, where a person sees a space between them.
  return (el) => deepText(el).toLowerCase().replace(/[\s\u200b\u00ad]+/g, '').includes(squeezed) &&
    (tidy(deepText(el)).toLowerCase().includes(want) || visibleText(el).toLowerCase().includes(want));
}

/** @param {string} compound such as tr.open:not(:has-text("Paid")) @returns {Test} */
function compoundTest(compound) {
  /** @type {Test[]} */
  const tests = [];
  const native = cutSelector(compound, /^:$/).map((piece) => {
    if (piece === ':scope') tests.push((el, anchor) => el === anchor);
    const [, name, inner, rest] = /^:(has-text|has|not|is|where)\((.*)\)([^)]*)$/s.exec(piece) ?? [];
    if (!name || !piece.includes(':has-text(')) return piece === ':scope' ? '' : piece;
    const test = name === 'has-text' ? textTest(inner) : selectorTest(inner, name === 'has');
    tests.push(name === 'not' ? (el, anchor) => !test(el, anchor)
      : name === 'has' ? (el) => elementsIn(/^\s*[+~]/.test(inner) ? (parentOf(el) ?? el) : el).some((other) => test(other, el)) : test);
    return rest;
  }).join('') || '*';
  return (el, anchor) => matches(el, native) && tests.every((test) => test(el, anchor));
}

/** @param {string} selector @param {boolean} relative as in :has(), each alternative starts at the anchor @returns {Test} */
function selectorTest(selector, relative) {
  const alternatives = cutSelector(selector, /^\s*,\s*$/).map((piece) => {
    const complex = piece.replace(/^\s*,/, '').trim();
    const compounds = cutSelector(relative || /^[>+~]/.test(complex) ? `:scope ${complex}` : complex, /^[\s>+~]+$/);
    return compounds.slice(1).reduce((/** @type {Test} */ left, joined) => {
      const combinator = joined.trim()[0];
      const own = compoundTest(joined.replace(/^[\s>+~]+/, ''));
      const step = (/** @type {Element} */ el) => ('+~'.includes(combinator) ? el.previousElementSibling : parentOf(el));
      return (el, anchor) => {
        for (let other = own(el, anchor) ? step(el) : null; other; other = '>+'.includes(combinator) ? null : step(other)) {
          if (left(other, anchor)) return true;
        }
        return false;
      };
    }, compoundTest(compounds[0]));
  });
  return (el, anchor) => alternatives.some((test) => test(el, anchor));
}
