const js = require('@eslint/js');

// The page scripts are joined into one scope, so tsc is what knows which names exist.
module.exports = [js.configs.recommended, {
  languageOptions: { sourceType: 'script' },
  rules: { 'no-undef': 'off', 'no-unused-vars': ['error', { vars: 'local', argsIgnorePattern: '^_' }], eqeqeq: 'error', 'no-var': 'error', 'no-eval': 'error' },
}, {
  files: ['**/*.mjs'],
  languageOptions: { sourceType: 'module' },
}];
