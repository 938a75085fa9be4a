import { createServer } from 'node:http';

// An ordinary app: it reads its .env and knows nothing of wt-env.
const { PORT, APP_URL } = process.env;

createServer((_request, response) => {
  response.setHeader('content-type', 'application/json');
  response.end(`${JSON.stringify({ directory: process.cwd(), url: APP_URL })}\n`);
}).listen(PORT, '127.0.0.1', () => console.log(`Listening on ${APP_URL}`));
