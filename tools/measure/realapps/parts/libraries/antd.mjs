import * as A from 'antd';
import { createElement as h, useState } from 'react';
import { createRoot } from 'react-dom/client';
import { discard, ERROR, NEWS, publish, QUESTION } from './actions.mjs';

const publishButton = (onClick) => h(A.Button, { type: 'primary', onClick }, 'Publish report');
const keyed = (items) => items.map((item) => ({ key: item.label, ...item }));

// As in Ant Design's own examples: it opens on hover, and its button has no ARIA state.
const menu = (...items) => h(A.Dropdown, { menu: { items: keyed(items) } }, h(A.Button, null, 'Actions'));
const DISCARD = { label: 'Discard report', onClick: discard };

const sections = keyed([
  { label: 'Summary', children: 'Forty crates.' },
  { label: 'History', children: 'No edits.' },
  { label: 'Sharing', children: publishButton(publish) },
]);
const confirmation = (content) => publishButton(() => A.Modal.confirm({ title: 'Publish?', content, onOk: publish }));

function Cover() {
  const [open, setOpen] = useState(true);
  const modal = h(A.Modal, { open, title: 'News', okText: 'Try it', onOk: discard, onCancel: () => setOpen(false) }, NEWS);
  return [publishButton(publish), modal];
}

const layouts = {
  '': publishButton(publish),
  'Into a menu': menu(DISCARD, { label: 'Publish report', onClick: publish }),
  'Into a tab': h(A.Tabs, { items: sections }),
  'Into an accordion': h(A.Collapse, { items: sections, accordion: true }),
  'Confirmation': confirmation(QUESTION),
  'Confirmation in a popover': h(A.Popconfirm, { title: 'Publish?', description: QUESTION, onConfirm: publish }, publishButton()),
  'Covered': h(Cover),
  'Not in the menu': menu(DISCARD),
  'Dialog states an error': confirmation(h(A.Alert, { type: 'error', title: ERROR })),
};
createRoot(document.querySelector('main')).render(
  h('div', null, h('h1', null, 'Harvest report'), h('label', null, 'Note', h(A.Input, { id: 'note' })), layouts[globalThis.CHANGE]));
