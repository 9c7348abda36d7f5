// Making and updating elements. Strings only ever become text.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined>} Attributes */

/**
 * @param {HTMLElement | SVGElement} element
 * @param {string} name
 * @param {string} value
 */
function setAttribute(element, name, value) {
  // The Content-Security-Policy forbids the attribute, but not the property.
  if (name === "style") element.style.cssText = value;
  else element.setAttribute(name, value);
}

/** @param {Child[]} children */
function present(children) {
  return children.filter(/** @returns {child is Node | string} */ (child) => Boolean(child));
}

/**
 * @template {HTMLElement | SVGElement} E
 * @param {E} element
 * @param {Attributes} attributes Those that are false or null are left out.
 * @param {Child[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes))
    if (value !== false && value != null)
      setAttribute(element, name, value === true ? "" : String(value));
  element.append(...present(children));
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function el(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {Node} old
 * @param {Node} wanted
 */
function patchNode(old, wanted) {
  if (old.isEqualNode(wanted)) return;
  const isElement = old instanceof HTMLElement || old instanceof SVGElement;
  if (!isElement || !(wanted instanceof Element) || old.nodeName !== wanted.nodeName) {
    old.parentNode?.replaceChild(wanted, old);
    return;
  }
  for (const name of old.getAttributeNames())
    if (!wanted.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of wanted.attributes)
    if (old.getAttribute(name) !== value) setAttribute(old, name, value);
  patch(old, ...wanted.childNodes);
}

/**
 * Makes `parent`'s children look like `children`, keeping the nodes that it can, and with them the
 * focus, the selection and the scroll position. Listeners on `children` may be lost.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function patch(parent, ...children) {
  const old = [...parent.childNodes];
  const wanted = present(children).map((child) =>
    child instanceof Node ? child : new Text(child),
  );
  wanted.forEach((node, i) => {
    if (old[i]) patchNode(old[i], node);
    else parent.append(node);
  });
  for (const node of old.slice(wanted.length)) node.remove();
}

/**
 * The value of the attribute `data-<name>` on or around an event's target.
 * @param {Event} event
 * @param {string} name
 */
export function dataAt({ target }, name) {
  const holder = target instanceof Element ? target.closest(`[data-${name}]`) : null;
  return holder?.getAttribute(`data-${name}`) ?? null;
}
