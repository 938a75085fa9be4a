import { type Framework, PORT_FLAG } from './framework.ts';

export const docusaurus = {
  name: 'Docusaurus',
  script: {
    command: /\bdocusaurus start/,
    port: 3000,
    drifts: true,
    readsPort: 'environment',
    portArguments: PORT_FLAG,
  },
} satisfies Framework;
