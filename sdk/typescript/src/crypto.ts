/** Node.js 18 has WebCrypto, but not as a global. */
export async function webCrypto(): Promise<Crypto> {
  if (typeof crypto !== 'undefined') return crypto;
  // In a variable, so that bundlers for browsers leave it alone.
  const module = 'node:crypto';
  const node = (await import(/* webpackIgnore: true */ /* @vite-ignore */ module)) as {
    webcrypto: Crypto;
  };
  return node.webcrypto;
}

/** 128 random bits, in hex. Browsers have `randomUUID` only on secure pages. */
export async function randomId(): Promise<string> {
  const bytes = (await webCrypto()).getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('');
}
