import 'htmx.org';
import { done } from './form.mjs';

document.addEventListener('htmx:afterRequest', done);
