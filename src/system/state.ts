import { mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join } from 'node:path';

export function statePath(...parts: string[]): string {
  const configured = process.env.XDG_STATE_HOME;
  const base = configured && isAbsolute(configured) ? configured : join(homedir(), '.local/state');
  return join(base, 'wt-env', ...parts);
}

/** Makes the folders above a state file. They are private because journals hold passwords. */
export function withPrivateParent(path: string): string {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  return path;
}
