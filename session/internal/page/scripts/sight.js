// What a person would find wrong with the page, and what it says of the flow's own record.

/** What a script writes where it has lost a value. */
const JUNK = /\bNaN|\bundefined\b|\[object Object\]/;
/** Below this share of the way from black to white, a text is lost in its background. */
const FAINT = 0.08;

/** @typedef {{node: number, expects: boolean, text: string, marks: string[], unique: boolean, failed: string[]}} Gaze */

/** @param {Element} root @returns {{el: Element, text: string}[]} The lines that are shown in an element. */
function linesIn(root) {
  const lines = [{ el: root, text: '' }];
  const visit = (/** @type {Element} */ el, /** @type {Element} */ block) => {
    for (const child of shownChildren(el)) {
      if (!isElement(child)) {
        if (showsText(el)) lines[lines.length - 1].text += child.nodeValue;
      } else if (isInline(child)) {
        visit(child, block);
      } else if (!['navigation', 'complementary'].includes(roleOf(child))) {
        lines.push({ el: child, text: '' });
        visit(child, child);
        lines.push({ el: block, text: '' });
      }
    }
  };
  visit(root, root);
  return lines.map(({ el, text }) => ({ el, text: tidy(text) })).filter(({ text }) => text);
}

/** The page's trees. Walking a large page for them at each step would cost more than all the rest. */
const knownTrees = () => [document.body, ...shadowRoots.flatMap((ref) => ref.deref() ?? []).filter((root) => root.isConnected)];
/** @param {string} selector */
const everywhere = (selector) => knownTrees().flatMap((tree) => [...tree.querySelectorAll(selector)]);

/**
 * The shown texts that pass a test, which a text with more around it must pass too.
 * @param {Element} root @param {(text: string) => unknown} test
 */
function textsIn(root, test) {
  const found = [];
  for (const tree of root === document.body ? knownTrees() : [root, ...[root, ...elementsIn(root)].flatMap((el) => shadowOf(el) ?? [])]) {
    if (!test(tree.textContent ?? '')) continue;
    for (const walker = document.createTreeWalker(tree, NodeFilter.SHOW_TEXT); walker.nextNode();) {
      const text = walker.currentNode.nodeValue ?? '';
      const el = test(text) ? parentOf(walker.currentNode) : null;
      if (el && tidy(text) && isShown(el) && showsText(el)) found.push({ el, text: tidy(text) });
    }
  }
  return root instanceof HTMLInputElement && BUTTON_TYPES.has(root.type) ? [{ el: root, text: root.value }] : found;
}

/** A colour as red, green, blue and alpha, each up to 1. @param {string} colour */
function channelsOf(colour) {
  if (colour.startsWith('rgb')) return [...colour.match(/[\d.]+/g) ?? [], 1].slice(0, 4).map((n, i) => Number(n) / (i < 3 ? 255 : 1));
  const canvas = /** @type {OffscreenCanvasRenderingContext2D} */ (
    new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true }));
  canvas.fillStyle = colour;
  canvas.fillRect(0, 0, 1, 1);
  return [...canvas.getImageData(0, 0, 1, 1).data].map((n) => n / 255);
}

/** One that is fading counts as there. @param {Element | null} el @returns {number} */
function opacityOf(el) {
  if (!el) return 1;
  const own = Number(styleOf(el).opacity);
  return (own < 1 && el.getAnimations().some((a) => a.playState === 'running') ? 1 : own) * opacityOf(parentOf(el));
}

/** Whether an element's text has the colour of all that is behind it. What cannot be worked out can be seen. @param {Element} el */
function lacksContrast(el) {
  const { webkitTextFillColor, webkitTextStrokeWidth, textShadow } = styleOf(el);
  if (el instanceof SVGElement || textShadow !== 'none' || parseFloat(webkitTextStrokeWidth)) return false;
  const behind = [0, 0, 0];
  let [left, ground] = [1, el];
  for (let e = /** @type {Element | null} */ (el); e && left > 0.01; e = parentOf(e)) {
    const { backgroundColor, backgroundImage, filter, mixBlendMode, boxShadow } = styleOf((ground = e));
    if (backgroundImage !== 'none' || filter !== 'none' || mixBlendMode !== 'normal' || boxShadow.includes('inset')) return false;
    const layer = channelsOf(backgroundColor);
    behind.forEach((_, i) => (behind[i] += layer[i] * layer[3] * left));
    left *= 1 - layer[3];
  }
  if (left > 0.01 && (window !== top || styleOf(ground).colorScheme.includes('dark'))) return false;
  const ink = channelsOf(webkitTextFillColor);
  if (behind.some((value, i) => Math.abs(value + left - ink[i]) * ink[3] >= FAINT)) return false;
  const box = el.getBoundingClientRect();
  const paints = (/** @type {CSSStyleDeclaration} */ style) => style.backgroundImage !== 'none' || channelsOf(style.backgroundColor)[3] > 0;
  return ![ground, ...elementsIn(ground)].some((e) => { // a picture or a shape may lie between
    const r = e.getBoundingClientRect();
    if (r.right <= box.left || r.left >= box.right || r.bottom <= box.top || r.top >= box.bottom) return false;
    return ['::before', '::after'].map((part) => getComputedStyle(e, part))
      .some((style) => style.content !== 'none' && (paints(style) || holds(el, e))) ||
      (!holds(e, el) && (matches(e, 'img, video, canvas, svg, iframe') || paints(styleOf(e))));
  });
}

/** Why a step's element or text cannot be seen; empty if it can. @param {Gaze} gaze */
function unseen({ node, expects, text }) {
  const el = node ? elementOf(node) : document.body;
  // A widget draws these in its own way, and an expectation judges by itself what is wholly transparent.
  const isDrawn = matches(el, 'select, [role=combobox], [type=checkbox], [type=radio], [type=range], [type=file]') || isEditorInput(el);
  if ((!node && !text) || isDrawn || !isShown(el) || (expects ? isTransparent(el) : isDisabled(el))) return '';
  if (node && opacityOf(el) < FAINT) return 'opacity';
  const want = tidy(text).toLowerCase();
  const faultOf = (/** @type {{el: Element}} */ t) => (opacityOf(t.el) < FAINT ? 'opacity' : lacksContrast(t.el) ? 'contrast' : '');
  if (want && textsIn(el, (t) => t.includes(text)).some((t) => !faultOf(t))) return ''; // as most often, and without a search
  const faults = (/** @type {Element} */ scope, part = '') => textsIn(scope, Boolean)
    .filter((t) => part.includes(t.text.toLowerCase()) || t.text.toLowerCase().includes(part)).slice(0, 20).map(faultOf);
  const places = want ? byText(el, { engine: 'text', value: text }, true).filter(isShown).slice(0, 20) : [];
  const all = places.length ? places.map((place) => faults(place, want).find(Boolean) ?? '') : node && !isField(el) ? faults(el) : [];
  return all.every(Boolean) ? (all[0] ?? '') : '';
}

/** @param {Gaze} gaze */
function junk({ marks }) {
  const fields = everywhere('input')
    .filter((el) => el instanceof HTMLInputElement && el.type !== 'password' && JUNK.test(el.value) && isShown(el));
  const texts = textsIn(document.body, (text) => /NaN|undefined|\[object /.test(text)).filter(({ text }) => JUNK.test(text));
  return [...texts, ...fields.map((el) => ({ el, text: /** @type {HTMLInputElement} */ (el).value }))].slice(0, 50).map(({ el, text }) => {
    const row = rowAround(el);
    const isOwn = marks.some((mark) => row?.textContent?.includes(mark));
    const hasSound = [row?.previousElementSibling, row?.nextElementSibling]
      .some((e) => e && row && buildOf(e) === buildOf(row) && !JUNK.test(visibleText(e)));
    return { word: JUNK.exec(text)?.[0], text: text.length > 200 ? '' : text, listed: Boolean(row), foreign: hasSound && !isOwn };
  });
}

/** @param {Gaze} gaze */
async function brokenImages({ failed }) {
  const found = [];
  for (const el of failed.length ? allElements() : everywhere('img')) {
    let url = failed.length ? failed.find((address) => styleOf(el).backgroundImage.includes(`"${address}"`)) : '';
    if (el instanceof HTMLImageElement && el.complete && !el.naturalWidth && el.currentSrc) {
      url = await el.decode().then(() => '', () => el.currentSrc);
    }
    if (url && el.checkVisibility({ visibilityProperty: true, opacityProperty: true })) found.push({ url, listed: Boolean(rowAround(el)) });
  }
  return found;
}

/** The lines of the record that holds a mark: its row in a list, or else its own page without the lists of others. @param {Gaze} gaze */
function ownLines({ marks, unique }) {
  if (!marks.length) return [];
  const hasMark = (/** @type {string} */ text) => marks.some((mark) => text.includes(mark) && hasWords(text, mark));
  const isPair = (/** @type {Element} */ row) =>
    cached('pair', row, () => linesIn(row).length <= 2 && !row.querySelector('a, button, img'));
  const marked = textsIn(document.body, (text) => marks.some((mark) => text.includes(mark))).filter(({ text }) => hasMark(text))
    .map(({ el }) => el).filter((el) => !climb(el, (e) => matches(e, 'nav, aside, body > header, body > * > header')));
  const rows = [...new Set(marked.map(rowAround))].filter((row) => row !== null)
    .filter((row) => !isPair(row) || hasMark(linesIn(row)[0]?.text ?? ''));
  if (rows.length > 1 && !unique) return [];
  const pageOf = (/** @type {Element} */ el) =>
    climb(el, (e) => isLive(e) || matches(e, 'main, [role=main], dialog, [role=dialog], body')) ?? el;
  return (rows.length ? rows : [...new Set(marked.map(pageOf))]).flatMap(linesIn).flatMap(({ el, text }) => {
    const row = rowAround(el);
    return !row || rows.includes(row) || isPair(row) ? [{ text, row: row !== null && rows.includes(row) }] : [];
  });
}

/** @param {Gaze} gaze */
async function sight(gaze) {
  if (!document.body) return {};
  if (!gaze.node && !gaze.expects) allElements(); // finds new shadow roots, as the search for a step's element does
  let language;
  try {
    language = Intl.getCanonicalLocales(document.documentElement.lang);
  } catch { /* the browser's will do */ }
  const lines = ownLines(gaze).slice(0, 1000);
  const comma = lines.length > 0 && (0.5).toLocaleString(language).includes(',');
  return { unseen: unseen(gaze), junk: junk(gaze), lines, comma, images: await brokenImages(gaze) };
}
