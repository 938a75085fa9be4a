import { basename } from 'node:path';
import type { EnvFile, EnvMode, Loader } from '../../../config/types.ts';

/**
 * Each loader's files, strongest first. Where tests skip `.env.local` it is listed last and not left out,
 * so that a value which only that file has still counts as the same in both modes.
 */
const ORDERS: Record<Loader, Record<'development' | 'test', string[]>> = {
  next: {
    development: ['mode.local', '.env.local', 'mode', '.env', 'other'],
    test: ['mode.local', 'mode', '.env', 'other', '.env.local'],
  },
  vite: {
    development: ['mode.local', 'mode', '.env.local', '.env', 'other'],
    test: ['mode.local', 'mode', '.env.local', '.env', 'other'],
  },
  'dotenv-flow': {
    development: ['mode.local', 'mode', '.env.local', '.env', 'other'],
    test: ['mode.local', 'mode', '.env', 'other', '.env.local'],
  },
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
