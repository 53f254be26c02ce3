// Searching lists, strips and grids that draw only what is in view.

/** @param {Element} el @param {'overflowX' | 'overflowY'} axis */
const mayScroll = (el, axis) => el !== document.body && el !== document.documentElement && /auto|scroll/.test(styleOf(el)[axis]);

/** @param {Element} el */
const scrollsDown = (el) => el.clientHeight > 0 && el.scrollHeight > 1.5 * el.clientHeight &&
  (el === document.scrollingElement || mayScroll(el, 'overflowY'));

/** @param {Element} el */
const scrollsAcross = (el) => el.clientWidth > 0 && el.scrollWidth > el.clientWidth + 8 && mayScroll(el, 'overflowX');

/** @param {Element} el */
const scrollsFar = (el) => scrollsDown(el) || scrollsAcross(el);

/** @type {{scroller: Element, home: {top: number, left: number}, at: {top: number, left: number} | null}[]} */
let sweeping = [];

/**
 * The next screen of a scroller: across first, then down. null once all have been seen.
 * @param {Element} scroller @param {{top: number, left: number}} at where it was last sent
 */
async function nextScreen(scroller, at) {
  const side = styleOf(scroller).direction === 'rtl' ? -1 : 1;
  const atSide = side * scroller.scrollLeft + scroller.clientWidth >= scroller.scrollWidth - 1 || side * (at.left - scroller.scrollLeft) > 1;
  if (scrollsAcross(scroller) && !atSide) return { top: at.top, left: scroller.scrollLeft + side * scroller.clientWidth };
  if (!scrollsDown(scroller)) return null;
  const atBottom = () => scroller.scrollTop + scroller.clientHeight >= scroller.scrollHeight - 1;
  if (atBottom() || scroller.scrollTop < at.top - 1) await nextChange(300); // a list that loads more at its end
  return atBottom() || !scroller.isConnected ? null : { top: scroller.scrollTop + scroller.clientHeight, left: 0 };
}

/**
 * Scrolls the page's long lists on by one screen, for a row or column that is not rendered until then.
 * Returns false, with everything back in its place, once all have been seen.
 * @param {'start' | 'next' | 'abandon'} phase
 */
async function sweep(phase) {
  if (phase === 'start') {
    sweeping = allElements().filter(scrollsFar).reverse()
      .map((scroller) => ({ scroller, home: { top: scroller.scrollTop, left: scroller.scrollLeft }, at: null }));
  }
  for (; sweeping.length; sweeping.shift()) {
    const current = sweeping[0];
    const { scroller, home, at } = current;
    current.at = phase === 'abandon' ? null : at ? await nextScreen(scroller, at) : { top: scrollsDown(scroller) ? 0 : home.top, left: 0 };
    scroller.scrollTo({ ...(current.at ?? home), behavior: 'instant' });
    if (current.at) {
      const changed = nextChange(50);
      await nextFrame();
      await changed;
      return true;
    }
  }
  return false;
}
