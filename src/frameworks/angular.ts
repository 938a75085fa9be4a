import { type Framework, PORT_FLAG } from './framework.ts';

export const angular = {
  name: 'Angular',
  script: {
    command: /\bng serve/,
    port: 4200,
    readsPort: 'nowhere',
    portArguments: PORT_FLAG,
    portFiles: ['angular.json'],
    portKey: 'serve.options',
  },
} satisfies Framework;
