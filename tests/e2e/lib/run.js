// Runs the test files named on the command line, two at a time. `node --test` has no flag for that
// in every release of Node.js 18.
import { run } from 'node:test';
import { spec as Spec } from 'node:test/reporters';

const tests = run({ files: process.argv.slice(2), concurrency: 2 });
tests.on('test:fail', () => (process.exitCode = 1));
tests.compose(new Spec()).pipe(process.stdout);
