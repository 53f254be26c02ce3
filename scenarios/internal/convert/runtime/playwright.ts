function step(id: string, description: string, body: () => Promise<void>) {
  run.callsBefore.set(id, run.calls.length);
  run.userAt.set(id, users.current);
  return test.step(`${id} ${description}`, body);
}

function eventually(timeout: number, check: () => unknown) {
  return expect(check).toPass({ timeout, intervals: [20, 50, 100] });
}

/** The elements that say just this, even if they hold a control as well. */
function saying(root: Page | FrameLocator, text: string | RegExp): Locator {
  const whole = root.getByText(text, { exact: true });
  return typeof text === 'string' ? whole.or(root.locator(`text=${JSON.stringify(text)}`)) : whole;
}

/** Of several like elements, the one in the smallest container that has each text: its label, row or section. */
function near(root: Page | FrameLocator, elements: Locator, ...texts: (string | RegExp)[]): Locator {
  const beside = (text: string | RegExp) => {
    const containers = root.locator('*').filter({ has: saying(root, text) }).or(root.getByLabel(text, { exact: true })).filter({ has: elements });
    return containers.filter({ hasNot: containers }).locator(elements);
  };
  return texts.map(beside).reduce((found, next) => found.and(next));
}

/** Whether an optional element, such as a cookie banner, shows up. */
function appears(element: Locator) {
  return element.waitFor({ timeout: 2000 }).then(() => true, () => false);
}

/** A styled checkbox often hides under its label, which is then what a person clicks. */
async function setChecked(box: Locator, checked: boolean) {
  if ((await box.isChecked()) === checked) return;
  const label = (await box.evaluateHandle((input: HTMLInputElement) => input.labels?.[0]?.querySelector('a') ? null : input.labels?.[0])).asElement();
  await (label && (await label.isVisible()) ? label : box).click();
  await expect(box).toBeChecked({ checked });
}

/** The labels and values of a select's chosen options. */
function chosen(select: Locator) {
  return select.evaluate((element: HTMLSelectElement) => Array.from(element.selectedOptions).flatMap((option) => [option.label, option.value]));
}

async function pageText(page: Page) {
  const texts = page.frames().map((frame) => frame.locator('body').evaluate(visibleText, undefined, { timeout: 1000 }).catch(() => ''));
  return (await Promise.all(texts)).join('\n');
}

/** Answers the next dialogs in turn. The result waits until all have come. */
function answerDialogs(page: Page, ...replies: (boolean | string)[]) {
  const answerNext = () => page.once('dialog', (dialog) => {
    const reply = replies.shift();
    if (replies.length) answerNext();
    return reply === false ? dialog.dismiss() : dialog.accept(typeof reply === 'string' ? reply : dialog.defaultValue());
  });
  answerNext();
  return () => expect.poll(() => replies, 'dialogs that did not open').toEqual([]);
}

async function openedTab(context: BrowserContext, known: Page[], index: number) {
  const opened = () => context.pages().filter((tab) => !known.includes(tab))[index];
  await eventually(5000, () => opened() ?? fail('No tab opened'));
  return opened();
}

function watchErrors(context: BrowserContext, errors: string[]) {
  context.on('weberror', (error) => errors.push(error.error().message));
  context.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
}

/** Adds the names of the files downloaded in any tab. */
function watchDownloads(page: Page, names: string[]) {
  const watch = (tab: Page) => tab.on('download', async (file) => (await file.failure().catch(String)) || names.push(file.suggestedFilename()));
  watch(page).context().on('page', watch);
}

const heldAnswers = new WeakMap<object, string>();

function watchCalls(context: BrowserContext, ...requests: string[]) {
  const user = users.current;
  context.on('request', async (request) => {
    const seen = { method: request.method(), url: request.url(), sent: request.postData() ?? '' };
    if (!requests.some((wanted) => isCall(seen, wanted))) return;
    const call = { ...newCall(seen.method, seen.url, seen.sent), user };
    run.calls.push(call);
    const response = await request.response().catch(() => null);
    if (!response) return;
    withAnswer(call, response.status(), heldAnswers.get(request) ?? (await response.text().catch(() => '')));
  });
}

/** The browser forgets an answer when the page leaves, so this reads it on its way there. */
function holdAnswers(context: BrowserContext, request: string) {
  return context.route(parseRequest(request).url, async (route, sent) => {
    if (mockFor({ method: sent.method(), url: sent.url(), sent: sent.postData() ?? '' })) return route.fallback();
    const response = await route.fetch({ maxRedirects: 0 });
    heldAnswers.set(route.request(), await response.text());
    await route.fulfill({ response });
  });
}

/** Reads stored state with the browser's cookies. */
function expectStored(context: BrowserContext, address: string, holds: boolean, timeout: number, check: Check) {
  return eventually(timeout, async () => {
    const response = await context.request.get(absolute(address));
    const wrong = mismatch(withAnswer(newCall('GET', response.url(), ''), response.status(), await response.text()), holds, check);
    if (wrong) throw wrong;
  });
}

async function expectOwnRow(element: Locator, ...texts: (string | RegExp)[]) {
  for (const { source, flags } of texts.map((text) => (typeof text === 'string' ? exactly(text) : text))) {
    await expect.poll(() => element.evaluate(isInOtherRow, [source, flags]), 'its row has no such element').toBe(false);
  }
}

function answerMocked(context: BrowserContext) {
  return context.route('**', async (route, request) => {
    const mock = mockFor({ method: request.method(), url: request.url(), sent: request.postData() ?? '' });
    if (!mock) return route.fallback();
    await new Promise((resolve) => setTimeout(resolve, mock.delay));
    await (mock.abort ? route.abort('internetdisconnected') : route.fulfill(mock));
  });
}

/** Adds headers for the app's origin, in Chromium. Playwright's own ways would send them on to another site after a redirect. */
async function sendHeaders(page: Page, added: Record<string, string>) {
  const watch = async (tab: Page) => {
    const session = await page.context().newCDPSession(tab);
    session.on('Fetch.requestPaused', ({ requestId, request }) => {
      const headers = Object.entries({ ...request.headers, ...added }).map(([name, value]) => ({ name, value }));
      session.send('Fetch.continueRequest', { requestId, headers }).catch(() => {});
    });
    await session.send('Fetch.enable', { patterns: [{ urlPattern: `${new URL(absolute('/')).origin}/*` }] });
  };
  page.context().on('page', (tab) => watch(tab).catch(() => {}));
  await watch(page);
}

/** Whose turn it is, where the others left off, and the contexts that the test must close. */
const users = { current: 'main', pages: new Map<string, Page>(), contexts: [] as BrowserContext[] };

/** Returns the user's page, unless they have yet to begin. */
function switchUser(from: Page, user: string) {
  users.pages.set(users.current, from);
  users.current = user;
  run.userAt.set(Array.from(run.userAt.keys()).pop()!, user); // the step that switches is theirs
  return users.pages.get(user);
}

/** Playwright Test gives a new context the options of test.use. */
async function newUser(beside: Page) {
  const context = await beside.context().browser()!.newContext();
  users.contexts.push(context);
  return context.newPage();
}

/** The cleanup requests that have not been sent. */
const cleanups = new Map<string, () => Promise<void>>();

async function cleanUp(id: string) {
  const send = cleanups.get(id);
  cleanups.delete(id);
  await send?.();
}

/** Sends the cleanups that a failed test did not get to. */
async function endRun() {
  for (const id of Array.from(cleanups.keys())) await cleanUp(id).catch((error) => console.warn(`The cleanup ${id} failed: ${error}`));
  await Promise.all(users.contexts.splice(0).map((context) => context.close()));
  users.current = 'main';
  users.pages.clear();
}

/** For each user and origin, the headers by which a page was last believed there. */
const credentials = new WeakMap<BrowserContext, Map<string, Record<string, string>>>();

function watchCredentials(context: BrowserContext, appsHeaders: Record<string, string>) {
  const known = new Map([[new URL(absolute('/')).origin, appsHeaders]]);
  credentials.set(context, known);
  context.on('request', (request) => {
    const site = new URL(request.url()).origin;
    const sent = Object.entries(request.headers()).filter(([name]) => /token|secret|srf|auth|signature|api.?key|session|nonce|jwt|credential/.test(name));
    known.set(site, { ...known.get(site), ...Object.fromEntries(sent) });
  });
}

/** The tokens against forgery that Rails, Laravel, Angular and Django leave for a page's scripts to send. */
async function forgeryTokens(page: Page) {
  const cookies = await page.context().cookies(page.url());
  const cookie = (name: string) => decodeURIComponent(cookies.find((found) => found.name === name)?.value ?? '');
  const meta = await page.locator('meta[name="csrf-token"]').evaluateAll((found) => found[0]?.getAttribute('content') ?? '').catch(() => '');
  const tokens = { 'x-csrf-token': meta, 'x-xsrf-token': cookie('XSRF-TOKEN'), 'x-csrftoken': cookie('csrftoken') };
  return Object.fromEntries(Object.entries(tokens).filter(([, token]) => token));
}

/** Sends a request as the page's user. It follows no redirect, which would take the credentials along. */
async function sendRequest(page: Page, method: string, address: string, given: Record<string, string>, body = '') {
  const url = new URL(absolute(address));
  const here = new URL(page.url()).origin;
  const implied = credentials.get(page.context())?.get(url.origin);
  const ofWrite = { origin: implied && here !== 'null' ? here : url.origin, ...(here === url.origin && (await forgeryTokens(page))) };
  const headers = { ...implied, ...(method !== 'GET' && ofWrite), ...given };
  const response = await page.request.fetch(url.href, { method, headers, data: body ? Buffer.from(body) : undefined, maxRedirects: 0 });
  const location = new URL(response.headers().location ?? '', url).href;
  return { ...withAnswer(newCall(method, url.href, body), response.status(), await response.text()), location };
}

function expectAccepted(call: Call) {
  if (!String(call.status).startsWith('2')) fail(`${call.method} ${call.url} answered ${call.status}`);
}

function expectRedirect(call: Call) {
  if (!String(call.status).startsWith('3')) fail(`${call.method} ${call.url} answered ${call.status}, with no redirect`);
}

/** A value for use between the quotes of a JSON text. */
function inJSON(value: string) {
  return JSON.stringify(value).slice(1, -1);
}

/** A JSON object as the body of a form. */
function asForm(json: string) {
  const fields = Object.entries(JSON.parse(json)).flatMap(([name, field]) => [field ?? []].flat().map((item) => [name, asText(item)]));
  return new URLSearchParams(fields).toString();
}
