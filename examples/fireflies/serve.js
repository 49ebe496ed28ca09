// node serve.js FOLDER [PORT] serves the page that build.js made, on loopback, and prints its URL.
// Any static host would do as well.
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import process from 'node:process';

const [folder, port = '0'] = process.argv.slice(2);
if (!folder) {
  console.error('usage: node serve.js FOLDER [PORT]');
  process.exit(2);
}

const load = (name, type) => ({ type, bytes: readFileSync(join(folder, 'page', name)) });
const files = new Map([
  ['/', load('index.html', 'text/html')],
  ['/main.js', load('main.js', 'text/javascript')],
  ['/style.css', load('style.css', 'text/css')],
]);

const server = createServer((request, response) => {
  const file = files.get(request.url.split('?')[0]);
  if (!file) return response.writeHead(404).end();
  const headers = { 'content-type': `${file.type}; charset=utf-8`, 'cache-control': 'no-cache' };
  response.writeHead(200, headers).end(file.bytes);
});
server.listen(Number(port), '127.0.0.1', () => {
  console.log(`http://127.0.0.1:${server.address().port}/`);
});
