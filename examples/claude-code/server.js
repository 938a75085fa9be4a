import { createServer } from 'node:http';

const server = createServer((_request, response) => response.end(`Served from ${process.cwd()}\n`));
server.listen(process.env.PORT, '127.0.0.1');
