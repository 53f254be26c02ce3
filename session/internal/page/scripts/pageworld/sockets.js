// Chrome cannot hold a WebSocket's messages, so this does, in the page's own world.
// It adds no property to anything, and while nothing is held it only passes calls on.

const edgepilotSockets = (() => {
  const scope = /** @type {any} */ (globalThis);
  const ask = scope.edgepilotAsk;
  delete scope.edgepilotAsk;
  const { apply } = Reflect;
  const { stringify } = JSON;
  const prototype = scope.WebSocket?.prototype;
  let holding = false;
  let lastID = 0;
  /** @type {Map<number, (allowed: boolean) => void>} */
  const asked = new Map();
  /** @type {WeakMap<WebSocket, Promise<void>>} The end of what a socket has yet to do. */
  const queues = new WeakMap();

  /** @param {WebSocket} socket @param {() => unknown} work */
  const enqueue = (socket, work) => {
    const done = (queues.get(socket) ?? Promise.resolve()).then(work).catch(() => {}).then(() => {
      if (queues.get(socket) === done) queues.delete(socket);
    });
    queues.set(socket, done);
  };

  /** @param {WebSocket} socket @param {string | Blob} data @returns {Promise<boolean>} */
  const permits = async (socket, data) => {
    const binary = typeof data !== 'string';
    const payload = binary ? btoa(Array.from(new Uint8Array(await data.arrayBuffer()), (byte) => String.fromCharCode(byte)).join('')) : data;
    return new Promise((resolve) => {
      asked.set(++lastID, resolve);
      ask(stringify({ id: lastID, url: socket.url, binary, payload }));
    });
  };

  if (ask && prototype) {
    prototype.send = new Proxy(prototype.send, {
      apply(send, socket, args) {
        if (!(holding || queues.has(socket)) || socket?.readyState !== 1 || !args.length) return apply(send, socket, args);
        const [given] = args;
        const isBinary = ArrayBuffer.isView(given) || /Blob|File|ArrayBuffer/.test(given?.[Symbol.toStringTag] ?? '');
        const data = isBinary ? new Blob([/** @type {BlobPart} */ (given)]) : String(given); // a copy: the page may reuse its buffer
        const verdict = holding ? permits(socket, data) : true;
        enqueue(socket, async () => await verdict && apply(send, socket, [data]));
      },
    });
    prototype.close = new Proxy(prototype.close, {
      apply: (close, socket, args) => (queues.has(socket) ? enqueue(socket, () => apply(close, socket, args)) : apply(close, socket, args)),
    });
  }
  return {
    hold: () => void (holding = true),
    /** Refuses a socket to any other origin, which the browser's gate does not see. @param {string} pattern */
    confine(pattern) {
      const { URL, DOMException } = scope;
      const allowed = new RegExp(pattern);
      for (const name of ['WebSocket', 'WebSocketStream', 'WebTransport'].filter((name) => scope[name])) {
        scope[name] = scope[name].prototype.constructor = new Proxy(scope[name], {
          construct(target, [address, ...rest], made) {
            const { href, origin } = URL.parse(address, scope.document?.baseURI ?? location.href) ?? {};
            if (!href || allowed.test(origin.replace(/^ws/, 'http'))) return Reflect.construct(target, [href ?? 'none:', ...rest], made);
            ask?.(stringify({ refused: href.replace(/^http/, name === 'WebTransport' ? 'http' : 'ws') }));
            throw new DOMException(`${origin} is outside the allowed origins`, 'SecurityError');
          },
        });
      }
    },
    /** @param {number} id @param {boolean} allowed @param {boolean} goOn holding */
    decide(id, allowed, goOn) {
      holding = goOn;
      asked.get(id)?.(allowed);
      asked.delete(id);
    },
  };
})();
void edgepilotSockets;
