import { readProxyTargets } from './detect/proxy-targets.ts';
import { configFilesOf, type Framework, PORT_FLAG } from './framework.ts';

/** SvelteKit, SolidStart, TanStack Start and others run `vite dev` too. */
export const vite = {
  name: 'Vite',
  script: {
    command: /(?<![\w./-])vite(?: dev| serve|(?= -| \.| *$| *["'&]))/,
    port: 5173,
    drifts: true,
    readsPort: 'nowhere',
    // Without --strictPort, Vite moves to the next free port, which may be another worktree's.
    portArguments: [...PORT_FLAG, '--strictPort'],
    portFiles: configFilesOf('vite'),
    loader: 'vite',
  },
  configFiles: [{ endings: configFilesOf('vite'), read: readProxyTargets }],
  template: { name: 'vite' as const },
} satisfies Framework;

export const vitePreview = {
  name: 'Vite preview',
  script: { ...vite.script, command: /\bvite preview/, port: 4173, portKey: 'preview' },
} satisfies Framework;
