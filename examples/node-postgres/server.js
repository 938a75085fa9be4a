import { createServer } from 'node:http';
import { describeNotes } from './database.js';

createServer(async (_request, response) => {
  response.end(`${await describeNotes()}\n`);
}).listen(process.env.PORT, '127.0.0.1');
