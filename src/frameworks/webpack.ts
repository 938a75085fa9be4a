import { configFilesOf, type Framework, PORT_FLAG } from './framework.ts';

export const webpack = {
  name: 'webpack',
  script: {
    command: /\bwebpack(?:-dev-server|(?:-cli)? serve)/,
    port: 8080,
    readsPort: 'nowhere',
    portArguments: PORT_FLAG,
    portFiles: configFilesOf('webpack'),
    portKey: 'devServer',
  },
} satisfies Framework;
