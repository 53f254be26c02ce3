require('apostrophe')({
  shortName: 'site',
  root: module,
  modules: {
    '@apostrophecms/vite': {},
    '@apostrophecms/express': { options: { session: { secret: 'fixture-secret' } } },
    '@apostrophecms/i18n': { options: { locales: { es: { label: 'Español' } } } },
    article: { extend: '@apostrophecms/piece-type', options: { label: 'Artículo', pluralLabel: 'Artículos' } },
  },
});
