import { createServer } from 'node:http';
import proxy from './proxy.config.js';

// An ordinary app: its ports are fixed in its code, and it knows nothing of wt-env.
createServer(async (_request, response) => {
  const api = await fetch(proxy.target).then(
    (answer) => answer.text(),
    () => undefined,
  );
  response.writeHead(api ? 200 : 502, { 'content-type': 'application/json' });
  response.end(`${JSON.stringify({ web: process.cwd(), api, url: process.env.APP_URL })}\n`);
}).listen(3000);
