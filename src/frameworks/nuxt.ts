import { configFilesOf, type Framework, PORT_FLAG } from './framework.ts';

export const nuxt = {
  name: 'Nuxt',
  script: {
    command: /\bnux[ti] dev/,
    port: 3000,
    drifts: true,
    readsPort: 'file',
    portArguments: PORT_FLAG,
    portFiles: configFilesOf('nuxt'),
    portKey: 'devServer',
  },
} satisfies Framework;
