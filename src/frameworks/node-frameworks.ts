import type { Loader } from '../config/types.ts';

export interface NodeFramework {
  name: string;
  /** Finds the server in a script. */
  command: RegExp;
  port: number;
  readsPort: 'file' | 'environment' | 'nowhere';
  portArguments?: string[];
  loader?: Loader;
  /** Where its port may be set. */
  configFiles?: string[];
}

export const configsOf = (tool: string): string[] =>
  ['ts', 'js', 'mts', 'mjs'].map((ending) => `${tool}.config.${ending}`);

const PORT_FLAG = ['--port', '{port}'];

// Without --strictPort, Vite drifts to the next free port, which may be another worktree's.
const VITE = {
  port: 5173,
  readsPort: 'nowhere',
  portArguments: [...PORT_FLAG, '--strictPort'],
  loader: 'vite',
  configFiles: configsOf('vite'),
} satisfies Partial<NodeFramework>;

export const NODE_FRAMEWORKS: NodeFramework[] = [
  {
    name: 'Next.js',
    command: /(?<![\w./-])next(?: dev| start|(?= -|$))/,
    port: 3000,
    readsPort: 'environment',
    portArguments: PORT_FLAG,
    loader: 'next',
  },
  { name: 'Vite', command: /(?<![\w./-])vite(?: dev| serve|(?= -| *$| *["'&]))/, ...VITE },
  { name: 'React Router', command: /\b(?:react-router dev|remix vite:dev)/, ...VITE },
  {
    name: 'Astro',
    command: /\bastro dev/,
    port: 4321,
    readsPort: 'nowhere',
    portArguments: PORT_FLAG,
    loader: 'vite',
    configFiles: configsOf('astro'),
  },
  {
    name: 'Nuxt',
    command: /\bnux[ti] dev/,
    port: 3000,
    readsPort: 'file',
    portArguments: PORT_FLAG,
  },
  {
    name: 'Angular',
    command: /\bng serve/,
    port: 4200,
    readsPort: 'nowhere',
    portArguments: PORT_FLAG,
  },
  {
    name: 'Create React App',
    command: /\breact-scripts start/,
    port: 3000,
    readsPort: 'file',
    loader: 'next',
  },
];
