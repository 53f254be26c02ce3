// The page's side of the board.
export const done = () => (document.querySelector('[role=status]').textContent = 'Done');

export const show = (text) => document.querySelector('ul').append(Object.assign(document.createElement('li'), { textContent: text }));

export const showEarlier = async () => (await (await fetch('/api/cards')).json()).forEach((card) => show(card.title));

export function onSubmit(send) {
  document.forms[0].addEventListener('submit', (event) => {
    event.preventDefault();
    send(new FormData(event.target).get('title'));
  });
}
