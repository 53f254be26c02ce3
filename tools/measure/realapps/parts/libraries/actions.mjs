// What each library's page does, and says.
async function post(action, done) {
  const body = JSON.stringify({ note: document.querySelector('#note').value });
  await fetch(`/api/${action}`, { method: 'POST', headers: { 'content-type': 'application/json' }, body });
  document.querySelector('body > [role=status]').textContent = done;
}

export const publish = () => post('publish', 'The report is public');
export const discard = () => post('discard', 'The report is gone');

export const QUESTION = 'Everyone will be able to read this report.';
export const ERROR = 'Something went wrong: the report could not be checked.';
export const NEWS = 'Reports now have a dark mode.';
