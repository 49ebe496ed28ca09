// Holds replies against docs/openapi.json.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';

import { sourcePath } from './paths.js';

const document = JSON.parse(readFileSync(sourcePath('docs/openapi.json'), 'utf8'));

// Hundreds of processes each check a few replies, so starting costs more than checking.
let ajv = null;
function startAjv() {
  const require = createRequire(import.meta.url);
  const Ajv = require('ajv/dist/2020.js');
  const sparing = { meta: false, validateSchema: false, inlineRefs: false, code: { optimize: false } };
  const made = require('ajv-formats')(new Ajv({ strict: false, allErrors: true, ...sparing }));
  return made.addSchema(document, 'api');
}

const routes = Object.keys(document.paths).map((template) => ({
  template,
  pattern: new RegExp(`^${template.replace(/{\w+}/g, '[^/]+')}$`),
}));

// Any request can get these, before or without reaching an operation.
const GENERAL_RESPONSES = {
  400: 'BadRequest',
  401: 'Unauthorized',
  404: 'NotFound',
  405: 'MethodNotAllowed',
};

// Vendors' APIs have shapes of their own, which their own clients check.
const VENDOR_PATHS = [
  /^\/(rooms|lobby|auth|discovery|processes|logs|builds|deployments|apps|billing|fleets)\/v\d/,
  /^\/(management|metrics|nodes|orgs|tokens)\/v\d/,
  /^(\/multiplay)?\/(v1\/allocations|v4|cfp)\/|^\/multiplay\//,
  /\/gameserverallocation\b/,
  /^\/1\.1\//,
];

const escapeKey = (key) => encodeURIComponent(key.replaceAll('/', '~1'));
const lookUp = (keys) => keys.reduce((node, key) => node?.[key], document);

/** The keys that lead to the reply's description, if it has one. */
function findResponse(method, path, status) {
  const route = routes.find(({ pattern }) => pattern.test(path.split('?')[0]));
  const operation = ['paths', route?.template, method.toLowerCase()];
  if (!lookUp(operation)) return ['components', 'responses', GENERAL_RESPONSES[status]];
  const keys = [...operation, 'responses', String(status)];
  return lookUp(keys)?.$ref?.split('/').slice(1) ?? keys;
}

/** Says how a reply differs from the document; null if it does not. */
export function findMismatch(method, path, { status, headers, text, body }) {
  if (VENDOR_PATHS.some((pattern) => pattern.test(path))) return null;
  const keys = findResponse(method, path, status);
  const response = lookUp(keys);
  if (!response) return 'the status is not described';

  for (const [name, { required }] of Object.entries(response.headers ?? {}))
    if (required && !(name.toLowerCase() in headers)) return `the header ${name} is missing`;
  if (!response.content || method === 'HEAD') return text === '' ? null : 'it has a body';

  const type = headers['content-type']?.split(';')[0];
  if (!response.content[type]) return `the type ${type} is not described`;
  if (!response.content[type].schema) return null;
  const pointer = [...keys, 'content', type, 'schema'].map(escapeKey).join('/');
  const validate = (ajv ??= startAjv()).getSchema(`api#/${pointer}`);
  if (validate(body)) return null;
  const explain = (error) => `${error.instancePath} ${error.message} ${JSON.stringify(error.params)}`;
  return validate.errors.map(explain).join('; ');
}
