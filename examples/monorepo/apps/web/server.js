import { createServer } from 'node:http';
import { greeting } from 'greeting';

const page = `<h1>${greeting}</h1><a href="${process.env.API_URL}">The API</a>\n`;
createServer((_request, response) => response.end(page)).listen(process.env.PORT, '127.0.0.1');
