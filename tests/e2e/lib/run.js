// run.js COUNT FILE... runs those test files, so many at a time. `node --test` has no flag for that
// in every release of Node.js 18.
import { run } from 'node:test';
import { spec as Spec } from 'node:test/reporters';

const [count, ...files] = process.argv.slice(2);
const tests = run({ files, concurrency: Number(count) });
tests.on('test:fail', () => (process.exitCode = 1));
tests.compose(new Spec()).pipe(process.stdout);
