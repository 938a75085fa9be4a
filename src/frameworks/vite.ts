import { readProxyTargets } from './detect/proxy-targets.ts';
import { configFilesOf, type Framework, PORT_FLAG } from './framework.ts';

export const vite = {
  name: 'Vite',
  script: {
    command: /(?<![\w./-])vite(?: dev| serve|(?= -| *$| *["'&]))/,
    port: 5173,
    readsPort: 'nowhere',
    // Without --strictPort, Vite moves to the next free port, which may be another worktree's.
    portArguments: [...PORT_FLAG, '--strictPort'],
    portFiles: configFilesOf('vite'),
    loader: 'vite',
  },
  configFiles: [{ endings: configFilesOf('vite'), read: readProxyTargets }],
  template: { name: 'vite' as const },
} satisfies Framework;
