import { Server } from 'socket.io';
import { addCard, servePage, server } from './board.mjs';

servePage('socketio.page.mjs');
const io = new Server(server, { pingInterval: 300 });
setInterval(() => io.emit('presence', { online: io.engine.clientsCount, at: Date.now() }), 170);
io.on('connection', (socket) => socket.on('card:add', ({ title }, acknowledge) => {
  try {
    const card = addCard(title);
    io.emit('card:added', card);
    acknowledge({ status: 'ok', id: card.id });
  } catch (error) {
    acknowledge({ status: 'error', reason: error.message });
  }
}));
