import { isAbsolute } from 'node:path';
import { shellQuote } from '../shared/shell-quote.ts';
import { type HostDefinition, wherePresent } from './host.ts';

export const cursor: HostDefinition<'cursor'> = {
  name: 'cursor',
  files: ['.cursor/worktrees.json'],
  template: 'cursor.json',
  signs: ['.cursor'],
  fit: (entry, config) => [wherePresent(entry, config, [['setup-worktree-unix']])[0] ?? entry],
  // A string names a script, relative to the file.
  asItem: (script) =>
    typeof script === 'string' ? shellQuote(isAbsolute(script) ? script : `.cursor/${script}`) : undefined,
};
