import { configFilesOf, type Framework, PORT_FLAG } from './framework.ts';

export const vueCli = {
  name: 'Vue CLI',
  script: {
    command: /\bvue-cli-service serve/,
    port: 8080,
    drifts: true,
    readsPort: 'file',
    portArguments: PORT_FLAG,
    portFiles: configFilesOf('vue'),
    portKey: 'devServer',
    loader: 'vite',
  },
} satisfies Framework;
