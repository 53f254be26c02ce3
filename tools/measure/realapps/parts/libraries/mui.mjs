import * as M from '@mui/material';
import { createElement as h, useState } from 'react';
import { createRoot } from 'react-dom/client';
import { discard, ERROR, NEWS, publish, QUESTION } from './actions.mjs';

const button = (text, onClick, more) => h(M.Button, { onClick, ...more }, text);
const publishButton = (onClick = publish) => button('Publish report', onClick, { variant: 'contained' });

function Menu({ items }) {
  const [anchorEl, setAnchor] = useState(null);
  const open = Boolean(anchorEl);
  return [
    button('Actions', (event) => setAnchor(event.currentTarget), { 'aria-haspopup': 'true', 'aria-expanded': open || undefined }),
    h(M.Menu, { anchorEl, open, onClose: () => setAnchor(null), onClick: () => setAnchor(null) },
      ...Object.entries(items).map(([text, onClick]) => h(M.MenuItem, { onClick }, text))),
  ];
}

function Tabs() {
  const [value, setValue] = useState(0);
  return [
    h(M.Tabs, { value, onChange: (_, next) => setValue(next) }, ...['Summary', 'History', 'Sharing'].map((label) => h(M.Tab, { label }))),
    h('div', { role: 'tabpanel' }, ['Forty crates.', 'No edits.', publishButton()][value]),
  ];
}

const section = (title, inside) => h(M.Accordion, null, h(M.AccordionSummary, null, title), h(M.AccordionDetails, null, inside));

function Confirmation({ text }) {
  const [open, setOpen] = useState(false);
  const onClose = () => setOpen(false);
  return [
    publishButton(() => setOpen(true)),
    h(M.Dialog, { open, onClose }, h(M.DialogTitle, null, 'Publish?'), h(M.DialogContent, null, text),
      h(M.DialogActions, null, button('Cancel', onClose), button('Confirm', () => publish().then(onClose)))),
  ];
}

function Cover() {
  const [open, setOpen] = useState(true);
  const dialog = h(M.Dialog, { open, onClose: () => setOpen(false) }, h(M.DialogContent, null, NEWS), button('Try it', discard));
  return [publishButton(), dialog];
}

const layouts = {
  '': publishButton(),
  'Into a menu': h(Menu, { items: { 'Discard report': discard, 'Publish report': publish } }),
  'Into a tab': h(Tabs),
  'Into an accordion': h('div', null, section('History', 'No edits.'), section('Sharing', publishButton())),
  'Confirmation': h(Confirmation, { text: QUESTION }),
  'Covered': h(Cover),
  'Not in the menu': h(Menu, { items: { 'Discard report': discard } }),
  'Dialog states an error': h(Confirmation, { text: h(M.Alert, { severity: 'error' }, ERROR) }),
};
createRoot(document.querySelector('main')).render(
  h('div', null, h('h1', null, 'Harvest report'), h(M.TextField, { id: 'note', label: 'Note' }), layouts[globalThis.CHANGE]));
