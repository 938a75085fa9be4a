import { type Framework, PORT_FLAG } from './framework.ts';

export const storybook = {
  name: 'Storybook',
  script: {
    command: /\b(?:storybook dev|start-storybook)/,
    port: 6006,
    readsPort: 'nowhere',
    portArguments: PORT_FLAG,
    hasOwnScript: true,
  },
} satisfies Framework;
