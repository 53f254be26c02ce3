import { addCard, app, servePage } from './board.mjs';

const item = ({ id, title, at }) => `<li id="card-${id}">${title.replaceAll('<', '&lt;')} <time>${at}</time></li>`;

servePage('htmx.page.mjs', 'hx-post="/cards" hx-target="ul" hx-swap="beforeend"', (cards) => cards.map(item).join(''));
app.post('/cards', (request, response) => {
  try {
    response.send(item(addCard(request.body.title)));
  } catch (error) {
    response.send(`<li class="text-danger">${error.message}</li>`); // htmx swaps in only a 2xx answer
  }
});
