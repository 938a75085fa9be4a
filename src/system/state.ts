import { mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join } from 'node:path';
import { WtEnvError } from '../shared/errors.ts';
import { orNothing } from '../shared/or-nothing.ts';
import { readBytes } from './files.ts';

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

/** A JSON object that wt-env stored. `hint` says how to go on if the file is damaged. */
export function readStored<T extends object>(path: string, hint: string): T | undefined {
  const text = readBytes(path)?.toString();
  if (text === undefined) return undefined;
  // The parser's own message would quote the file, which may hold passwords.
  const value = orNothing(() => JSON.parse(text));
  if (value?.constructor === Object) return value;
  throw new WtEnvError(`${path} is damaged: it holds no JSON object.`, { hint });
}
