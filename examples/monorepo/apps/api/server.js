import { createServer } from 'node:http';
import { greeting } from 'greeting';

createServer((_request, response) => response.end(`${greeting} from the API\n`)).listen(
  process.env.PORT,
  '127.0.0.1',
);
