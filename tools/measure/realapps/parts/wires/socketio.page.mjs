import { io } from 'socket.io-client';
import { done, onSubmit, show } from './form.mjs';

// By default it begins by polling and then upgrades, so the write may take either way.
const socket = io(location.search === '?polling' ? { transports: ['polling'] } : {});
socket.on('card:added', (card) => show(card.title));
onSubmit((title) => {
  socket.emit('card:add', { title }, () => {});
  done();
});
