import { join } from 'node:path';
import { readText } from '../system/files.ts';
import { type Framework, PORT_FLAG } from './framework.ts';

/** Sinatra and the other Ruby frameworks. */
export const rack = {
  name: 'Rack',
  language: 'ruby',
  marker: {
    file: 'config.ru',
    server: (directory) => ({
      port: 9292,
      readsPort: 'nowhere',
      start: ['bundle', 'exec', 'rackup'],
      portArguments: PORT_FLAG,
      isRedirected: true,
      loader: /\bdotenv/.test(readText(join(directory, 'Gemfile')) ?? '') ? 'next' : undefined,
    }),
  },
} satisfies Framework;
