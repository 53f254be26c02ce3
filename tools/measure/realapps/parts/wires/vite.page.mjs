import { done, onSubmit, showEarlier } from './form.mjs';

import.meta.hot.accept();
showEarlier();
onSubmit(async (title) => {
  console.warn('adding a card'); // Vite may pass the console on over its socket
  await fetch('/api/cards', { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify({ title }) });
  done();
});
