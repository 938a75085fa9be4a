import { type Framework, PORT_FLAG } from './framework.ts';

export const gatsby = {
  name: 'Gatsby',
  script: { command: /\bgatsby develop/, port: 8000, readsPort: 'nowhere', portArguments: PORT_FLAG },
} satisfies Framework;
