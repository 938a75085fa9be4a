import { type Framework, PORT_FLAG } from './framework.ts';

export const vitepress = {
  name: 'VitePress',
  script: {
    command: /\bvitepress dev/,
    port: 5173,
    drifts: true,
    readsPort: 'nowhere',
    portArguments: PORT_FLAG,
  },
} satisfies Framework;
