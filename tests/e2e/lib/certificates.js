// A certificate authority of one test's own, through the openssl program.
import assert from 'node:assert/strict';
import { join } from 'node:path';

import { run } from './processes.js';

const NEW_KEY = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes'];

export async function openssl(...args) {
  const { status, stderr } = await run('openssl', args.flat());
  assert.equal(status, 0, stderr);
}

/** Returns {cert, key, issue}, of which the first two are paths. So does `issue`. */
export async function newAuthority(folder) {
  const files = (name) => ({ cert: join(folder, `${name}.crt`), key: join(folder, `${name}.key`) });

  /** `names` is a subjectAltName, such as `IP:192.0.2.1`; without one, it is an authority too. */
  const issuerOf = (issuer) => async (name, { names, days = 2 } = {}) => {
    const { cert, key } = files(name);
    const request = join(folder, `${name}.csr`);
    const use = names ? `subjectAltName=${names}` : 'basicConstraints=critical,CA:TRUE';
    await openssl('req', NEW_KEY, '-subj', `/CN=${name}`, '-addext', use, '-keyout', key, '-out', request);
    const signer = issuer ? ['-CA', issuer.cert, '-CAkey', issuer.key] : ['-key', key];
    const terms = ['-copy_extensions', 'copy', '-days', `${days}`];
    await openssl('x509', '-req', '-in', request, signer, terms, '-out', cert);
    return { cert, key, issue: issuerOf({ cert, key }) };
  };
  return issuerOf(null)('root');
}
