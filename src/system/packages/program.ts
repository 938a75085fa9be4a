import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { ManagerName } from '../../shared/installs.ts';
import { MANAGERS } from './managers.ts';

export const programOf = (manager: ManagerName): string => MANAGERS[manager].install[0] ?? manager;

export function locateProgram(manager: ManagerName): string | undefined {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .map((directory) => join(directory, programOf(manager)))
    .find((path) => existsSync(path));
}
