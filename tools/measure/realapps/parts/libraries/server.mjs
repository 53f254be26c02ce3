// Serves the page that the argument names, bundled with its library. CHANGE picks the page's layout.
import { buildSync } from 'esbuild';
import express from 'express';

const { CHANGE, PORT } = process.env;
const define = { 'globalThis.CHANGE': JSON.stringify(CHANGE), 'process.env.NODE_ENV': '"production"' };
const loader = { '.css': 'text' };
buildSync({ entryPoints: [process.argv[2]], bundle: true, outfile: 'public/page.js', define, loader, logLevel: 'error' });

const stored = [];
express()
  .use(express.json(), express.static('public'))
  .get('/', (_, response) => response.send(`<!doctype html><html lang="en"><title>Orchard</title><link rel="icon" href="data:,">
    <main></main><p role="status"></p><script src="/page.js"></script>`))
  .get('/stored', (_, response) => response.json(stored))
  .post('/api/:action', (request, response) => {
    stored.push({ action: request.params.action, ...request.body });
    response.json({ ok: true });
  })
  .listen(PORT, '127.0.0.1');
