import { createClient } from 'graphql-ws';
import { done, onSubmit, show } from './form.mjs';

const client = createClient({ url: `ws://${location.host}/graphql`, keepAlive: 300 });
const ask = (payload, next = () => {}) => client.subscribe(payload, { next, error() {}, complete() {} });

ask({ query: 'query Clock { clock }' });
ask({ query: 'subscription Cards { cardAdded { id title } }' }, ({ data }) => show(data.cardAdded.title));
onSubmit((title) => {
  ask({ query: 'mutation AddCard($title: String!) { addCard(title: $title) { id title at } }', variables: { title } });
  done();
});
