import { readProxyTargets } from './detect/proxy-targets.ts';
import { configFilesOf, type Framework, PORT_FLAG } from './framework.ts';

export const next = {
  name: 'Next.js',
  script: {
    command: /(?<![\w./-])next(?: dev| start|(?= -|$))/,
    port: 3000,
    drifts: true,
    readsPort: 'environment',
    portArguments: PORT_FLAG,
    loader: 'next',
    loaderPackages: ['next', '@next/env'],
  },
  configFiles: [{ endings: configFilesOf('next'), read: readProxyTargets }],
  template: { name: 'next' as const },
} satisfies Framework;
