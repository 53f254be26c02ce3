// Bringing an element within reach, and making sure that input lands on it and nowhere else.

/** @typedef {{x: number, y: number}} Point */
/** @typedef {{kind: 'hidden' | 'disabled' | 'moving' | 'covered' | 'outOfView' | 'unfocusable', by?: number, what?: string}} Hindrance */

/** @type {ScrollLogicalPosition[]} Other alignments get an element out from under a sticky bar. */
const ALIGNMENTS = ['center', 'end', 'start'];
/** The centre of a box first, then further out. */
const SPOTS = [[0.5, 0.5], [0.25, 0.5], [0.75, 0.5], [0.5, 0.25], [0.5, 0.75], [0.1, 0.15], [0.9, 0.15], [0.1, 0.85], [0.9, 0.85]];
const RECENT_MS = 80;

/** @param {number} x @param {number} y */
function elementAtPoint(x, y) {
  let hit = document.elementFromPoint(x, y);
  for (let root = hit && shadowOf(hit); root; root = hit && shadowOf(hit)) {
    const top = root.elementFromPoint(x, y);
    // Over slotted text, the host itself is reported.
    const inner = top === hit ? root.elementsFromPoint(x, y).find((el) => el.getRootNode() === root) : top;
    if (!inner || inner === hit) break;
    hit = inner;
  }
  return hit;
}

/** The small box around a field that belongs to it: its floating label, its chosen value, an editor's lines. @param {Element} field */
function housingOf(field) {
  const opener = field instanceof HTMLInputElement && parentOf(field) && openerOf(/** @type {Element} */ (parentOf(field)));
  if (opener && opener.getBoundingClientRect().height < 120) return opener;
  let housing = field;
  for (let depth = 0, parent = parentOf(field); parent && parent !== document.body && depth < (isEditorInput(field) ? 4 : 2); depth++, parent = parentOf(parent)) {
    if (!isEditorInput(field) && parent.getBoundingClientRect().height > Math.max(field.getBoundingClientRect().height, 20) * 2) break;
    const { width, height } = housing.getBoundingClientRect();
    if (isEditorInput(field) && housing.childElementCount && width > 40 && height > 12) break; // it has the editor's lines
    housing = parent;
  }
  return housing;
}

/** Whether input that hits one element reaches another. @param {Element} el @param {Element | null} hit */
function reaches(el, hit) {
  if (!hit) return false;
  if (holds(thumbOf(el) ?? el, hit)) return true;
  if (el instanceof HTMLAreaElement || !isField(el)) return false;
  const control = climb(hit, (e) => isControl(e) || e.localName === 'label');
  if (control && labelsOf(el).includes(control)) return true;
  const housing = housingOf(el);
  return (!control || holds(control, el)) && holds(housing, hit) && styleOf(hit).position !== 'fixed' && (!isToggleInput(el) || !holds(hit, el));
}

/** Whether a hit is on a control of its own inside the element, such as a card's Delete button. @param {Element} el @param {Element} hit */
function isForeign(el, hit) {
  const inner = climb(hit, (e) => e === el || isControl(e));
  if (!inner || inner === el || !holds(el, inner) || wrappedField(el)) return false;
  return el.localName === 'label' ? !isField(inner) : contentOf(inner) !== contentOf(el) && !isStretchedOver(el, inner);
}

/** Whether a control with no name is laid over all of an element, to take its clicks. @param {Element} el @param {Element} control */
function isStretchedOver(el, control) {
  const [outer, inner] = [el.getBoundingClientRect(), control.getBoundingClientRect()];
  return !nameOf(control) && inner.width >= outer.width - 2 && inner.height >= outer.height - 2;
}

/** The controls in a mere wrapper that a click on it may land on. @param {Element} el */
function controlsWithin(el) {
  return isControl(el) || el.closest('label') ? [] : elementsIn(el).filter((e) => isControl(e) && isShown(e) && !isForeign(el, e));
}

/** Whether a point in a wrapper is beside such controls. @param {number} id @param {number} x @param {number} y */
function isBesideControl(id, x, y) {
  const box = elementOf(id).getBoundingClientRect();
  const wrapper = subjectOf(elementOf(id), 'pointer');
  const rects = [...controlsWithin(wrapper), ...isControl(wrapper) ? [] : elementsIn(wrapper).filter(isClickable)].flatMap(rectsOf);
  return rects.length > 0 && !rects.some((r) => box.x + x >= r.left && box.x + x < r.right && box.y + y >= r.top && box.y + y < r.bottom);
}

/** Points along a drawn shape, which may fill little of its box. @param {Element} el @returns {Point[]} */
function outlineOf(el) {
  const shape = el instanceof SVGGElement || el instanceof SVGAElement ? el.querySelector('path, line, polyline, circle') : el;
  if (!(shape instanceof SVGGeometryElement) || !shape.getTotalLength()) return [];
  return [0.5, 0.3, 0.7, 0.1, 0.9].map((share) => {
    const along = shape.getPointAtLength(share * shape.getTotalLength());
    const { x, y } = new DOMPoint(along.x, along.y).matrixTransform(shape.getScreenCTM() ?? undefined);
    return { x, y };
  });
}

/** A point on screen where input reaches the element, or else what is in the way. @param {Element} el */
function freePoint(el) {
  /** @type {Element | null} */
  let cover = null;
  for (const surface of isField(el) ? [thumbOf(el) ?? el, ...labelsOf(el)].filter(isShown) : [el]) {
    for (const rect of rectsOf(surface).slice(0, 8)) {
      const [left, right] = [Math.max(rect.left, 0), Math.min(rect.right, innerWidth)];
      const [top, bottom] = [Math.max(rect.top, 0), Math.min(rect.bottom, innerHeight)];
      if (right - left < 1 || bottom - top < 1) continue;
      for (const point of [...SPOTS.map(([across, down]) => ({ x: left + (right - left) * across, y: top + (bottom - top) * down })), ...outlineOf(surface)]) {
        const hit = elementAtPoint(point.x, point.y);
        if (hit && reaches(el, hit) && !isForeign(el, hit)) return { point, cover: null, clear: cover === null };
        cover ??= hit;
      }
    }
  }
  return { point: null, cover, clear: false };
}

/** Like freePoint, for one given point. @param {Element} el @param {Point} at from its top left corner */
function givenPoint(el, at) {
  const place = () => new DOMPoint(el.getBoundingClientRect().x + at.x, el.getBoundingClientRect().y + at.y);
  const { width, height } = el.getBoundingClientRect();
  const size = `${Math.round(width)} by ${Math.round(height)} pixels`;
  if (at.x >= width || at.y >= height) throw new Error(`it is ${size}, so ${at.x},${at.y} is outside it`);
  const look = () => {
    const { x, y } = place();
    const hit = elementAtPoint(x, y);
    const pressesAnother = !wrappedField(el) && controlsWithin(el).some((control) => holds(control, hit));
    return hit && reaches(el, hit) && !isForeign(el, hit) && !pressesAnother
      ? { point: { x, y }, cover: null } : { point: null, cover: hit };
  };
  if (look().point) return { ...look(), clear: true };
  reveal(el, 'nearest', 'nearest');
  // An element that is larger than its scroller may be in view while the point is not.
  for (let scroller = parentOf(el); scroller && !look().point; scroller = parentOf(scroller)) {
    const frame = scroller === document.scrollingElement ? new DOMRect(0, 0, innerWidth, innerHeight) : scroller.getBoundingClientRect();
    scroller.scrollBy({ left: place().x - frame.x - frame.width / 2, top: place().y - frame.y - frame.height / 2, behavior: 'instant' });
  }
  return { ...look(), clear: false };
}

/** @param {Element} el @param {ScrollLogicalPosition} block @param {ScrollLogicalPosition} inline */
function reveal(el, block, inline = 'center') {
  const boxed = el instanceof HTMLAreaElement ? imageOf(el)
    : el.getClientRects().length ? el : (labelsOf(el).find(isShown) ?? elementsIn(el).find(isShown) ?? climb(el, (e) => e.getClientRects().length));
  boxed?.scrollIntoView({ block, inline, behavior: 'instant' });
  ownScrollAt = performance.now();
}

let [lastScrollAt, ownScrollAt, scrollCount] = [-Infinity, -Infinity, 0];
addEventListener('scroll', () => {
  scrollCount++;
  if (performance.now() - ownScrollAt > RECENT_MS) lastScrollAt = performance.now();
}, { capture: true, passive: true });

/** Frames are waited for only where there is a sign of movement. @param {Element} el */
async function isMoving(el) {
  const now = performance.now();
  const effects = document.getAnimations().filter((animation) => animation.playState === 'running')
    .map((animation) => /** @type {KeyframeEffect} */ (animation.effect)).filter((effect) => effect?.target && holds(effect.target, el));
  if (now - lastScrollAt > RECENT_MS && !effects.length && !climb(el, (e) => now - (restyledAt.get(e) ?? -Infinity) < RECENT_MS)) return false;
  // What pulses for ever is as still as it gets once its centre is.
  const endless = effects.length > 0 && effects.every((effect) => effect.getTiming().iterations === Infinity);
  const place = () => {
    const box = el.getBoundingClientRect();
    return JSON.stringify(endless ? [box.x + box.width / 2, box.y + box.height / 2].map((at) => Math.round(at + 0.25)) : box);
  };
  const before = place();
  await nextFrame();
  if (place() !== before) return true;
  await nextFrame();
  return place() !== before;
}

/** @type {Element | null} What input was last sent to. */
let lastArmed = null;

/** Whether a drag's overlay is more than a shield, the dragged copy or a target's own. @param {Element} hit @param {Element} target */
function isPlaceOfItsOwn(hit, target) {
  const overlay = climb(hit, (e) => holds(parentOf(e) ?? e, target)) ?? hit;
  const area = (/** @type {Element} */ e) => e.getBoundingClientRect().width * e.getBoundingClientRect().height;
  const words = holds(overlay, target) ? '' : contentOf(overlay);
  return words !== '' && !(lastArmed && words.includes(contentOf(lastArmed))) && Math.max(area(overlay), area(hit)) > 2 * area(target);
}

/**
 * Checks that an element can take input, and finds where.
 * @param {number} id
 * @param {{attempt: number, enabled: boolean, steady: boolean, at: Point | null, through: boolean}} needs
 * @returns {Promise<{hindrance: Hindrance} | {point: Point, scrolled: boolean, width: number, height: number}>}
 */
async function aim(id, { attempt, enabled, steady, at, through }) {
  const el = elementOf(id);
  if (!isReachable(el)) return { hindrance: { kind: 'hidden' } };
  if (enabled && isDisabled(el)) return { hindrance: { kind: 'disabled' } };
  if (enabled && modalOver(el)) return { hindrance: coveredBy(modalOver(el)) };
  if (steady && await isMoving(el)) return { hindrance: { kind: 'moving' } };
  memos = new Map();
  elementOf(id);
  // In a frame, the page around it may have to scroll even though the frame need not.
  if (attempt > 0 && window !== top) reveal(el, ALIGNMENTS[(attempt - 1) % ALIGNMENTS.length]);
  if (through && !(at ? null : freePoint(el).point)) {
    const spot = () => {
      const box = el.getBoundingClientRect();
      return { x: box.x + (at?.x ?? box.width / 2), y: box.y + (at?.y ?? box.height / 2) };
    };
    const scrolled = !document.elementsFromPoint(spot().x, spot().y).some((hit) => holds(el, hit));
    if (scrolled) reveal(el, 'nearest', 'nearest');
    const over = elementAtPoint(spot().x, spot().y);
    if (over && !holds(el, over) && isPlaceOfItsOwn(over, el)) return { hindrance: coveredBy(over) };
    if (over) return { point: spot(), scrolled, width: innerWidth, height: innerHeight };
  }
  let { point, cover, clear } = at ? givenPoint(el, at) : freePoint(el);
  for (const [block, inline] of clear || at ? [] : ALIGNMENTS.flatMap((across) => ALIGNMENTS.map((down) => [down, across]))) {
    reveal(el, block, inline);
    const tried = freePoint(el);
    [point, cover] = [tried.point, cover ?? tried.cover];
    if (point) break;
  }
  if (point) return { point, scrolled: !clear, width: innerWidth, height: innerHeight };
  if (!cover) return { hindrance: { kind: 'outOfView', by: hoverableAround(el) } };
  if (holds(el, cover)) return { hindrance: coveredBy(cover) };
  const modal = openModals().findLast((dialog) => !holds(dialog, el) && matches(dialog, ':modal, [aria-modal=true]'));
  return { hindrance: coveredBy(modal ?? climb(cover, (e) => styleOf(e).position === 'fixed') ?? cover) };
}

/** The row that may keep its actions off the screen until the pointer is on it, or 0. @param {Element} el */
function hoverableAround(el) {
  const row = rowAround(parentOf(el));
  return row && !matches(row, ':hover') && freePoint(row).point ? idOf(row) : 0;
}

/** The dialogs on screen, in document order. */
function openModals() {
  return cached('modals', document, () => allElements().filter((el) => /^(alert)?dialog$/.test(roleOf(el)) && isShown(el) && !isTransparent(el)));
}

/** The dialog that has put an element out of use, even where nothing is drawn over it. @param {Element} el */
function modalOver(el) {
  const isShut = (/** @type {Element} */ e) => e.hasAttribute('inert') || attr(e, 'aria-hidden') === 'true';
  const shut = climb(parentOf(el), isShut);
  if (climb(el, (e) => matches(e, 'dialog:modal'))) return null; // of several, the hit test tells which is on top
  const native = document.querySelector('dialog:modal');
  // What a modal shuts off is a large part of the page, not an icon or a hidden input's box.
  if (native || !shut || (!shut.hasAttribute('inert') && shut.querySelectorAll('*').length < 4)) return native;
  return openModals().findLast((dialog) => !climb(dialog, isShut) && !holds(dialog, el)) ?? null;
}

/** @param {Element | null} cover none where the point is off screen @returns {Hindrance} */
const coveredBy = (cover) => (cover ? { kind: 'covered', by: idOf(cover), what: describe(cover) } : { kind: 'outOfView' });

/** What covers a frame's element at a point, if anything. @param {number} id @param {number} across @param {number} down */
function frameCover(id, across, down) {
  const hit = elementAtPoint(across * innerWidth, down * innerHeight);
  return hit === elementOf(id) ? null : coveredBy(hit);
}

const POINTER_EVENTS = ['pointerdown', 'mousedown', 'pointerup', 'mouseup', 'click', 'auxclick', 'dblclick', 'contextmenu'];
const KEY_EVENTS = ['keydown', 'keypress', 'beforeinput', 'keyup'];

/** @type {{target: Element | null, token: number, types: string[], verdict?: 'hit' | 'miss', pressed?: boolean} | null} */
let armed = null;

/**
 * Until disarmed, input that does not land on the target is stopped before the page sees it, so that
 * trying again is safe. With no target, as in the frames around it, all input is stopped.
 * @param {number} id @param {number} token @param {boolean} keys
 */
function arm(id, token, keys) {
  armed = { target: id ? elementOf(id) : null, token, types: keys ? KEY_EVENTS : POINTER_EVENTS };
  lastArmed = armed.target;
  listenForInput(); // document.open() removes listeners
}

/** @param {Event} event */
function checkInput(event) {
  if (!armed?.types.includes(event.type) || !event.isTrusted) return;
  memos = new Map();
  tookInputAt = performance.now();
  const { target } = armed;
  const first = /** @type {Element} */ (event.composedPath()[0]);
  const hit = !(first instanceof Element) ? null : !closedRoots.has(first) ? first
    : event instanceof MouseEvent ? elementAtPoint(event.clientX, event.clientY) : focusedElement();
  // Slotted text reports its host, so look at the point as well.
  const lands = Boolean(target?.isConnected && (reaches(target, hit) ||
    (event instanceof MouseEvent && hit && shadowOf(hit) && reaches(target, elementAtPoint(event.clientX, event.clientY)))));
  if (!armed.verdict) {
    armed.verdict = lands ? 'hit' : 'miss';
    tell({ kind: 'input', token: armed.token, hit: lands });
  }
  // A second press, as of a double click, must not land on the row that has moved under the pointer.
  if (event.type === 'pointerdown' && armed.pressed && !lands && hit && climb(hit, (e) => roleOf(e) === 'button' || roleOf(e) === 'link')) armed.verdict = 'miss';
  armed.pressed = true;
  if (armed.verdict === 'miss') {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}

function listenForInput() {
  for (const type of [...POINTER_EVENTS, ...KEY_EVENTS]) addEventListener(type, checkInput, true);
}
listenForInput();

let dragStarted = false;
addEventListener('dragstart', (event) => {
  dragStarted = true;
  setTimeout(() => (dragStarted = !event.defaultPrevented));
}, true);

/** Whether the press and move just sent began an HTML drag. */
async function tookDrag() {
  await nextFrame();
  const started = dragStarted;
  dragStarted = false;
  return started;
}

/**
 * Scrolls an element, its nearest scroller or the page. Returns false if none of them can move that
 * way, and so only a wheel event can have an effect.
 * @param {number} id @param {number} dx @param {number} dy
 */
async function scroll(id, dx, dy) {
  const can = (/** @type {Element} */ el) => (el === document.scrollingElement || scrollsInside(el)) &&
    ((dy && el.scrollHeight > el.clientHeight) || (dx && el.scrollWidth > el.clientWidth));
  const el = id ? elementOf(id) : null;
  if (el && !dx && !dy) {
    reveal(el, 'center');
  } else {
    const largest = () => allElements().filter(can).sort((a, b) => b.clientWidth * b.clientHeight - a.clientWidth * a.clientHeight)[0];
    const scroller = el ? (can(el) ? el : (elementsIn(el).find(can) ?? climb(el, (e) => e !== document.scrollingElement && can(e)))) : largest();
    if (!scroller) return false;
    scroller.scrollBy({ left: dx, top: dy, behavior: 'instant' });
    ownScrollAt = performance.now();
  }
  await nextFrame();
  return true;
}

/**
 * Where the pointer can rest without keeping a toast or a hint up. It stays in what it shares with the target, which may be a menu.
 * @param {number} id the covered element, if any @param {number} coverID by default the layer under the pointer
 * @returns {Point | null}
 */
function restingPoint(id, coverID) {
  const under = allElements().findLast((el) => matches(el, ':hover')) ?? null;
  const cover = coverID ? elementOf(coverID) : climb(under, (el) => styleOf(el).position === 'fixed');
  if (!cover) return null;
  const shared = climb(id ? parentOf(elementOf(id)) : null, (el) => matches(el, ':hover'));
  for (const area of [shared, null]) {
    const { x, y, width, height } = area?.getBoundingClientRect() ?? new DOMRect(0, 0, innerWidth, innerHeight);
    for (const [across, down] of SPOTS.toReversed()) {
      const point = { x: x + width * across, y: y + height * down };
      const hit = elementAtPoint(point.x, point.y);
      if (hit && hit !== under && (!area || holds(area, hit)) && !holds(cover, hit) && !climb(hit, isControl)) return point;
    }
  }
  return null;
}
