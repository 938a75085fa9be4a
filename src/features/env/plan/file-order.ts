import { basename } from 'node:path';
import type { EnvFile, EnvMode, Loader } from '../types.ts';

// Orders of loading, strongest first. `mode` is a file such as `.env.test`.
const LOCAL_FIRST = ['mode.local', '.env.local', 'mode', '.env', 'other'];
const MODE_FIRST = ['mode.local', 'mode', '.env.local', '.env', 'other'];
// Tests skip `.env.local`. It is listed last, so that a value which only it has is the same in both modes.
const NO_LOCAL = ['mode.local', 'mode', '.env', 'other', '.env.local'];

const ORDERS: Record<Loader, Record<'development' | 'test', string[]>> = {
  next: { development: LOCAL_FIRST, test: NO_LOCAL },
  vite: { development: MODE_FIRST, test: MODE_FIRST },
  'dotenv-flow': { development: MODE_FIRST, test: NO_LOCAL },
};

function kindOf({ path, mode, loader }: EnvFile): string {
  const name = basename(path);
  if (name === '.env' || name === '.env.local') return name;
  // The known loaders do not read `.env.dev` or `.env.testing`.
  if (mode === 'base' || (loader && name.replace(/\.local$/, '') !== `.env.${mode}`)) return 'other';
  return name.endsWith('.local') ? 'mode.local' : 'mode';
}

function rank(file: EnvFile, mode: EnvMode): number {
  if (file.role === 'forced') return -2;
  if (file.isOverlay) return -1;
  const order = ORDERS[file.loader ?? 'next'][mode === 'test' ? 'test' : 'development'];
  return file.role === 'default' ? order.length : order.indexOf(kindOf(file));
}

/** Those of one directory's files that are loaded in a mode, strongest first. */
export const inLoadOrder = (files: EnvFile[], mode: EnvMode): EnvFile[] =>
  files
    .filter((file) => file.mode === 'base' || file.mode === mode)
    .sort((a, b) => rank(a, mode) - rank(b, mode));
