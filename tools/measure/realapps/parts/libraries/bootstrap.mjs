import { Modal } from 'bootstrap';
import styles from 'bootstrap/dist/css/bootstrap.css';
import { discard, ERROR, NEWS, publish, QUESTION } from './actions.mjs';

const publishButton = (attributes = 'data-act="publish"') => `<button class="btn btn-primary" ${attributes}>Publish report</button>`;
const SECTIONS = [['Summary', 'Forty crates.'], ['History', 'No edits.'], ['Sharing', publishButton()]];
const each = (render) => SECTIONS.map(([title, inside], i) => render(title, inside, !i)).join('');

const menu = (items) => `<div class="dropdown">
  <button class="btn btn-secondary dropdown-toggle" data-bs-toggle="dropdown" aria-expanded="false">Actions</button>
  <ul class="dropdown-menu">
  ${Object.entries(items).map(([act, text]) => `<li><a class="dropdown-item" href="#" data-act="${act}">${text}</a>`).join('')}</ul></div>`;

const tabs = `<ul class="nav nav-tabs" role="tablist">${each((title, _, first) => `<li class="nav-item" role="presentation">
    <button class="nav-link ${first ? 'active' : ''}" role="tab" data-bs-toggle="tab" data-bs-target="#${title}">${title}</button>`)}</ul>
  <div class="tab-content">${each((title, inside, first) => `
    <div class="tab-pane fade ${first ? 'show active' : ''}" id="${title}" role="tabpanel">${inside}</div>`)}</div>`;

const accordion = `<div class="accordion" id="all">${each((title, inside) => `<div class="accordion-item"><h2 class="accordion-header">
  <button class="accordion-button collapsed" data-bs-toggle="collapse"
    data-bs-target="#${title}" aria-expanded="false">${title}</button></h2>
  <div id="${title}" class="accordion-collapse collapse" data-bs-parent="#all">
  <div class="accordion-body">${inside}</div></div></div>`)}</div>`;

const modal = (title, body, act, yes) => `<div class="modal fade" tabindex="-1"><div class="modal-dialog"><div class="modal-content">
  <div class="modal-header"><h5>${title}</h5><button class="btn-close" data-bs-dismiss="modal" aria-label="Close"></button></div>
  <div class="modal-body">${body}</div><div class="modal-footer">
  <button class="btn btn-primary" data-bs-dismiss="modal" data-act="${act}">${yes}</button></div></div></div></div>`;
const confirmation = (body) => publishButton('data-bs-toggle="modal" data-bs-target=".modal"')
  + modal('Publish?', body, 'publish', 'Publish');

const layouts = {
  '': publishButton(),
  'Into a menu': menu({ discard: 'Discard report', publish: 'Publish report' }),
  'Into a tab': tabs,
  'Into an accordion': accordion,
  'Confirmation': confirmation(QUESTION),
  'Covered': publishButton() + modal('News', NEWS, 'discard', 'Try it'),
  'Not in the menu': menu({ discard: 'Discard report' }),
  'Dialog states an error': confirmation(`<div class="alert alert-danger" role="alert">${ERROR}</div>`),
};
const main = document.querySelector('main');
main.innerHTML = `<style>${styles}</style><h1>Harvest report</h1>
  <label>Note <input id="note" class="form-control"></label>${layouts[globalThis.CHANGE]}`;
main.addEventListener('click', ({ target }) => ({ publish, discard })[target.dataset.act]?.());
if (globalThis.CHANGE === 'Covered') new Modal('.modal').show();
