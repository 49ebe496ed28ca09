import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['build/', 'build-*/'] },
  js.configs.recommended,
  {
    // Debian 12 has Node.js 18, whose syntax ends with ES2023.
    languageOptions: { ecmaVersion: 2023, globals: globals.nodeBuiltin },
    linterOptions: { reportUnusedDisableDirectives: 'error' },
    rules: {
      eqeqeq: 'error',
      'no-var': 'error',
      'prefer-const': 'error',
    },
  },
];
