// Moves the page's clock, which then runs on. Chrome's own virtual time would also change when timers fire.

/** @param {number} offset ms */
function moveClock(offset) {
  const scope = /** @type {any} */ (globalThis);
  const { apply, construct } = Reflect;
  const RealDate = Date;
  const realNow = Date.now;
  const now = () => realNow() + offset;
  /** @param {any} owner @param {string} name @param {(real: Function, self: unknown, args: any[]) => unknown} instead */
  const replace = (owner, name, instead) => (owner[name] = new Proxy(owner[name], { apply: instead }));

  replace(RealDate, 'now', now);
  scope.Date = RealDate.prototype.constructor = new Proxy(RealDate, {
    apply: () => String(new RealDate(now())),
    construct: (target, args, made) => construct(target, args.length ? args : [now()], made),
  });

  const formats = Intl.DateTimeFormat.prototype;
  const formatOf = /** @type {Function} */ (Object.getOwnPropertyDescriptor(formats, 'format')?.get);
  /** @type {(real: Function, self: unknown, args: any[]) => unknown} */
  const nowByDefault = (real, self, [date = now()]) => apply(real, self, [date]);
  replace(formats, 'formatToParts', nowByDefault);
  Object.defineProperty(formats, 'format', { get() { return new Proxy(apply(formatOf, this, []), { apply: nowByDefault }); } });

  const { Now, Instant } = scope.Temporal ?? {};
  if (!Now) return;
  const zoned = (zone = Now.timeZoneId()) => Now.instant().toZonedDateTimeISO(zone);
  replace(Now, 'instant', () => Instant.fromEpochMilliseconds(now()));
  replace(Now, 'zonedDateTimeISO', (_real, _self, [zone]) => zoned(zone));
  for (const kind of ['DateTime', 'Date', 'Time']) {
    replace(Now, `plain${kind}ISO`, (_real, _self, [zone]) => zoned(zone)[`toPlain${kind}`]());
  }
}
