import { configFilesOf, type Framework, PORT_FLAG } from './framework.ts';

export const astro = {
  name: 'Astro',
  script: {
    command: /\bastro dev/,
    port: 4321,
    drifts: true,
    readsPort: 'nowhere',
    portArguments: PORT_FLAG,
    portFiles: configFilesOf('astro'),
    loader: 'vite',
  },
} satisfies Framework;
