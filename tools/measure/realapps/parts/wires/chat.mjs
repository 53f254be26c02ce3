import { randomInt, randomUUID } from 'node:crypto';
import { setTimeout as pause } from 'node:timers/promises';
import { createUIMessageStream, pipeUIMessageStreamToResponse } from 'ai';
import { addCard, app, servePage } from './board.mjs';

const WORDS = ['pack', 'light', 'take', 'boots', 'rain', 'likely'];

servePage('chat.page.mjs');
app.post('/api/chat', (request, response) => {
  // Other words each time, at a model's pace. An error comes in the middle of the answer.
  async function execute({ writer }) {
    const id = randomUUID();
    writer.write({ type: 'start' });
    writer.write({ type: 'text-start', id });
    for (let left = randomInt(4, 20); left > 0; left--) {
      writer.write({ type: 'text-delta', id, delta: `${WORDS[randomInt(WORDS.length)]} ` });
      await pause(20);
    }
    addCard(request.body.messages.at(-1).parts[0].text);
    writer.write({ type: 'text-end', id });
    writer.write({ type: 'finish' });
  }
  pipeUIMessageStreamToResponse({ response, stream: createUIMessageStream({ execute, onError: (error) => error.message }) });
});
