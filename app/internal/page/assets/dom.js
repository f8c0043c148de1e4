// Describes elements, and brings the document in line with a description. Elements that stay are kept, so that focus,
// selection and scrolling survive each second's redraw.

const svgNamespace = 'http://www.w3.org/2000/svg';
const applied = new WeakMap();

// h describes an element. The tag may name classes, as in 'td.number'. Props are attributes, but for handlers (on...)
// and style, which maps CSS properties to values. A child is a description, text, a list, or nothing (null or false).
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split('.');
  const props = isProps(children[0]) ? { ...children.shift() } : {};
  props.class = [...classes, props.class].flat().filter(Boolean).join(' ') || null;
  return new Description(tag, props, children);
}

class Description {
  constructor(tag, props, children) {
    Object.assign(this, { tag, props, children });
  }
}

function isProps(value) {
  return value?.constructor === Object;
}

// render makes parent's children match. Nothing stands for itself as empty text, so its siblings keep their places.
export function render(parent, children) {
  const wanted = children.flat(Infinity);
  let node = parent.firstChild;
  for (const child of wanted) {
    if (!fits(node, child)) {
      const made = create(parent, child);
      node ? parent.replaceChild(made, node) : parent.append(made);
      node = made;
    }
    child instanceof Description ? update(node, child) : setText(node, child);
    node = node.nextSibling;
  }
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

function fits(node, child) {
  if (!(child instanceof Description)) return node?.nodeType === Node.TEXT_NODE;
  return node?.localName === child.tag && applied.get(node).key === child.props.key;
}

function create(parent, child) {
  if (!(child instanceof Description)) return document.createTextNode('');
  const drawn = child.tag === 'svg' || parent.namespaceURI === svgNamespace;
  return drawn ? document.createElementNS(svgNamespace, child.tag) : document.createElement(child.tag);
}

function setText(node, value) {
  const text = value === false ? '' : String(value ?? '');
  if (node.data !== text) node.data = text;
}

function update(element, { props, children }) {
  const old = applied.get(element) ?? {};
  applied.set(element, props);
  for (const name of Object.keys({ ...old, ...props })) {
    const value = props[name];
    if (value === old[name] || name === 'key') continue;
    if (name.startsWith('on')) element[name] = value;
    else if (name === 'style') setStyle(element.style, old.style, value);
    else if (value == null || value === false) element.removeAttribute(name);
    else element.setAttribute(name, value === true ? '' : value);
  }
  render(element, children);
}

function setStyle(style, old = {}, wanted = {}) {
  for (const name of Object.keys({ ...old, ...wanted })) {
    if (old[name] !== wanted[name]) style.setProperty(name, wanted[name] ?? '');
  }
}
