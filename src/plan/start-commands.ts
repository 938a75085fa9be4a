import { basename } from 'node:path';
import type { App } from '../config/types.ts';
import { shellQuote } from '../shared/shell-quote.ts';

const inDirectory = (directory: string, command: string): string =>
  directory === '.' ? command : `cd ${shellQuote(directory)} && ${command}`;

/** A command that starts the app on the worktree's port, to be typed at the worktree's root. */
export function startCommandOf(app: App): string {
  const needsOwnScript = app.readsPort === 'nowhere' && app.portArguments === undefined && app.directStart;
  const shell = basename(app.file) === 'package.json' ? 'npx' : 'sh';
  const words = needsOwnScript ? [shell, '-c', needsOwnScript] : app.start;
  return inDirectory(app.directory, `wt-env run -- ${words.map(shellQuote).join(' ')}`);
}

/** `npm run dev`, `pnpm dev` and `python manage.py runserver` each come down to their last words. */
function essenceOf(command: string[]): string {
  const words = command.map((word) => basename(word)).filter((word) => word !== 'run');
  return words.filter((word) => !/^(?:npm|pnpm|yarn|bun|python[\d.]*|uv|poetry|php)$/.test(word)).join(' ');
}

/** The command with the port added, when it is the app's usual one and would not find the port itself. */
export function withPortArguments(command: string[], app: App, port: string): string[] {
  if (app.portArguments === undefined || command.length < 2 || essenceOf(command) !== essenceOf(app.start))
    return command;
  const separator = basename(command[0] ?? '') === 'npm' ? ['--'] : [];
  return [...command, ...separator, ...app.portArguments.map((word) => word.replace('{port}', port))];
}
