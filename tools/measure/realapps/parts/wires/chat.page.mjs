import { Chat } from '@ai-sdk/react';
import { done, onSubmit, show, showEarlier } from './form.mjs';

const chat = new Chat({});
showEarlier();
onSubmit(async (text) => {
  await chat.sendMessage({ text });
  show(chat.lastMessage.parts.map((part) => part.text ?? '').join(''));
  done();
});
