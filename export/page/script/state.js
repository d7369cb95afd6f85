/** The view, which is kept behind the # of the page's address: "rank=5&at=kernels&kernels.find=MatMul". */

/** @typedef {Record<string, string | number | null>} Changes null and "" remove a setting */

/** Browsers refuse a page that changes its address many times a second. */
const ADDRESS_DELAY_MS = 150;

/** @type {{settings: URLSearchParams, timer: number, redraw: (scrolls: boolean) => void}} */
const address = {settings: new URLSearchParams(), timer: 0, redraw: null};

/** @type {(name: string) => string} "" if it is not set. */
export const setting = name => address.settings.get(name) ?? '';

/** @type {(name: string) => number} null unless it is a number. */
export const numberSetting = name => setting(name) && Number.isFinite(+setting(name)) ? +setting(name) : null;

/** @type {(changes: Changes) => URLSearchParams} */
function settingsWith(changes) {
  const settings = new URLSearchParams(address.settings);
  for (const [name, value] of Object.entries(changes)) {
    if (value === null || value === '') settings.delete(name);
    else settings.set(name, String(value));
  }
  return settings;
}

/** @param {'pushState' | 'replaceState'} how */
function writeAddress(how) {
  clearTimeout(address.timer);
  const hash = String(address.settings);
  try {
    if (hash !== location.hash.slice(1)) history[how](null, '', `#${hash}`);
  } catch (error) { /* A preview in a sandbox has no history, and works without. */ }
}

/** @param {Changes} changes which the caller has already drawn */
export function remember(changes) {
  address.settings = settingsWith(changes);
  clearTimeout(address.timer);
  address.timer = setTimeout(() => writeAddress('replaceState'), ADDRESS_DELAY_MS);
}

/** @type {(settings: URLSearchParams, scrolls: boolean) => void} The browser's Back undoes it. */
function visit(settings, scrolls) {
  writeAddress('replaceState');
  address.settings = settings;
  writeAddress('pushState');
  address.redraw(scrolls);
}

/** @param {Changes} changes The page is drawn again and, if they name a section, scrolls to it. */
export function go(changes) {
  visit(settingsWith(changes), 'at' in changes);
}

/** @param {(scrolls: boolean) => void} redraw is called now, and whenever the view is another */
export function followAddress(redraw) {
  const read = () => {
    clearTimeout(address.timer);
    address.settings = new URLSearchParams(location.hash.slice(1));
    redraw(true);
  };
  address.redraw = redraw;
  history.scrollRestoration = 'manual';
  window.addEventListener('popstate', read);
  document.addEventListener('click', event => {
    const link = event.target instanceof Element && event.target.closest('a[href^="#"]');
    if (!link || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    visit(new URLSearchParams(link.getAttribute('href').slice(1)), true);
  });
  read();
}
