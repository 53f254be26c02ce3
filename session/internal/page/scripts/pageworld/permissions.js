// Chrome does not say that a page has asked for a permission, so this tells our own world by an event.

(() => {
  const scope = /** @type {any} */ (globalThis);
  const { apply } = Reflect;
  const { CustomEvent } = scope;
  const tell = dispatchEvent.bind(scope);
  /** @type {[any, string, (given: any) => unknown[]][]} Each method that asks, and what for. */
  const askers = [
    [scope.Geolocation?.prototype, 'getCurrentPosition', () => ['geolocation']],
    [scope.Geolocation?.prototype, 'watchPosition', () => ['geolocation']],
    [scope.Notification, 'requestPermission', () => ['notifications']],
    [scope.PushManager?.prototype, 'subscribe', () => ['notifications']],
    [scope.MediaDevices?.prototype, 'getUserMedia', (wanted) => [wanted?.video && 'camera', wanted?.audio && 'microphone']],
    [scope.Navigator.prototype, 'requestMIDIAccess', () => ['midi']],
    [scope.Clipboard?.prototype, 'read', () => ['clipboard-read']],
    [scope.Clipboard?.prototype, 'readText', () => ['clipboard-read']],
    [scope.IdleDetector, 'requestPermission', () => ['idle-detection']],
    [scope, 'queryLocalFonts', () => ['local-fonts']],
    [scope, 'getScreenDetails', () => ['window-management']],
  ];
  for (const [owner, method, namesOf] of askers.filter(([owner, method]) => owner?.[method])) {
    owner[method] = new Proxy(owner[method], {
      apply(ask, self, args) {
        for (const detail of namesOf(args[0])) if (detail) tell(new CustomEvent('edgepilot:permission', { detail }));
        return apply(ask, self, args);
      },
    });
  }
})();
