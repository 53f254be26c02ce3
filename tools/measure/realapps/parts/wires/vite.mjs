import { createServer } from 'vite';
import { addCard, app, html, server } from './board.mjs';

const vite = await createServer({ appType: 'custom', cacheDir: 'cache', server: { middlewareMode: true, hmr: { server } } });
app.get('/', async (_, response) => response.send(await vite.transformIndexHtml('/', html('/vite.page.mjs'))));
app.post('/api/cards', (request, response) => {
  try {
    response.json({ card: addCard(request.body.title) });
  } catch (error) {
    response.json({ error: error.message });
  }
});
app.use(vite.middlewares);
