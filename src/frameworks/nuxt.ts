import { type Framework, PORT_FLAG } from './framework.ts';

export const nuxt = {
  name: 'Nuxt',
  script: { command: /\bnux[ti] dev/, port: 3000, readsPort: 'file', portArguments: PORT_FLAG },
} satisfies Framework;
