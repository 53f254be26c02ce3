// What the apps share: a board of cards, the ways in which it changes, and a page that says "Done" whatever happens.
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { buildSync } from 'esbuild';
import express from 'express';

const { CHANGE, PORT } = process.env;
const cards = [];

export const app = express().use(express.json(), express.urlencoded());
export const server = createServer(app).listen(PORT, '127.0.0.1');
app.get('/api/cards', (_, response) => response.json(cards));

/** Stores a card, or throws the error that the app reports in its own way. */
export function addCard(title) {
  if (CHANGE === 'Error reply') throw new Error('The board is locked');
  cards.push({ id: randomUUID(), title, at: new Date().toISOString() });
  return cards.at(-1);
}

export const buttonText = CHANGE === 'Button reworded' ? 'Add to board' : 'Add card';

export const html = (script, attributes = '', list = '') => `<!doctype html><html lang="en"><title>Board</title>
  <link rel="icon" href="data:,"><h1>Board</h1>
  <form ${attributes}><label>Title <input name="title"></label> <button>${buttonText}</button></form>
  <p role="status"></p><ul>${list}</ul><script type="module" src="${script}"></script>`;

export function servePage(entry, attributes, list) {
  const { text } = buildSync({ entryPoints: [entry], bundle: true, format: 'esm', write: false, logLevel: 'error' }).outputFiles[0];
  app.get('/', (_, response) => response.send(html('/page.js', attributes, list?.(cards))));
  app.get('/page.js', (_, response) => response.type('js').send(text));
}
