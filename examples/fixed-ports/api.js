import { createServer } from 'node:http';

createServer((_request, response) => response.end(process.cwd())).listen(4000);
