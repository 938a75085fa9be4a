import { type Framework, PORT_FLAG } from './framework.ts';

/** The bundler of Expo and React Native. */
export const metro = {
  name: 'Metro',
  script: {
    command: /\b(?:expo|react-native) start/,
    port: 8081,
    readsPort: 'nowhere',
    portArguments: PORT_FLAG,
  },
} satisfies Framework;
