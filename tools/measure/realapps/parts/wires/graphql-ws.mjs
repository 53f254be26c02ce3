import { EventEmitter, on } from 'node:events';
import { buildSchema } from 'graphql';
import { useServer } from 'graphql-ws/use/ws';
import { WebSocketServer } from 'ws';
import { addCard, servePage, server } from './board.mjs';

servePage('graphql-ws.page.mjs');
const news = new EventEmitter();
useServer({
  schema: buildSchema(`type Card { id: ID!, title: String!, at: String! }
    type Query { clock: String! }
    type Mutation { addCard(title: String!): Card }
    type Subscription { cardAdded: Card! }`),
  roots: {
    query: { clock: () => new Date().toISOString() },
    mutation: {
      addCard({ title }) {
        const card = addCard(title);
        news.emit('card', card);
        return card;
      },
    },
    subscription: {
      async *cardAdded() {
        for await (const [cardAdded] of on(news, 'card')) yield { cardAdded };
      },
    },
  },
}, new WebSocketServer({ server, path: '/graphql' }));
