/** A part of a section that has several forms, with buttons that choose one. The address keeps the choice. */
import {paintCanvases} from './canvas.js';
import {button, element, fill} from './dom.js';
import {remember, setting} from './state.js';

/**
 * @param {string} name of the setting
 * @param {[string, string][]} forms values with their labels; at least one. The first is the default
 * @param {(value: string, buttons: HTMLElement[]) => import('./dom.js').Child[]} draw puts the buttons among its controls
 * @param {string[]} [forgotten] the settings that hold for one form only
 */
export function switchable(name, forms, draw, forgotten = []) {
  const place = element('div');
  /** @param {string} chosen */
  const show = chosen => {
    const buttons = forms.map(([value, label], at) => button(label, () => {
      remember({[name]: value, ...Object.fromEntries(forgotten.map(other => [other, '']))});
      show(value)[at].focus({preventScroll: true});
      paintCanvases(place);
    }, {'aria-pressed': value === chosen}));
    fill(place, draw(chosen, buttons));
    return buttons;
  };
  show((forms.find(([value]) => value === setting(name)) ?? forms[0])[0]);
  return place;
}
