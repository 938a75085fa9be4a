import { basename } from 'node:path';
import type { Notice } from '../features/notices.ts';
import { shellQuote } from '../shared/shell-quote.ts';
import type { App } from './framework.ts';

export const inDirectory = (directory: string, command: string): string =>
  directory === '.' ? command : `cd ${shellQuote(directory)} && ${command}`;

/** A command that starts the app on the worktree's port, to be typed at the worktree's root. */
export function startCommandOf(app: App): string {
  const needsOwnScript = app.readsPort === 'nowhere' && app.portArguments === undefined && app.directStart;
  const shell = basename(app.file) === 'package.json' ? 'npx' : 'sh';
  const words = needsOwnScript ? [shell, '-c', needsOwnScript] : app.start;
  return inDirectory(app.directory, `wt-env run -- ${words.map(shellQuote).join(' ')}`);
}

/** For an app that does not read its port. When the port is in its source code, only an edit helps, so there is no command. */
export const portIgnoredBy = (app: App): Notice => ({
  kind: 'port-ignored',
  subject: app.edit?.file ?? app.file,
  detail: String(app.port),
  command: app.portArguments || app.directStart ? startCommandOf(app) : undefined,
  edit: app.edit,
});

const LAUNCHER = /^(?:npm|pnpm|yarn|bun|run|python[\d.]*|uv|poetry|pipenv|php|bundle|exec)$/;
const STATES_PORT = /^(?:-p|--port)|^(?:[\w.]+:)?\d+$/;

/** A command without its launcher and options, so that `npm run dev` and `pnpm dev` are equal. */
const withoutLauncher = (command: string[]): string[] =>
  command.map((word) => basename(word)).filter((word) => !LAUNCHER.test(word) && !word.startsWith('-'));

/** The command with the port added, when it is the app's usual one and states no port itself. */
export function withPortArguments(command: string[], app: App, port: string): string[] {
  const words = withoutLauncher(command);
  const isUsual =
    command.length > 1 && withoutLauncher(app.start).every((word, index) => word === words[index]);
  if (!isUsual || app.portArguments === undefined || command.some((word) => STATES_PORT.test(word)))
    return command;
  const separator = basename(command[0] ?? '') === 'npm' && !command.includes('--') ? ['--'] : [];
  return [...command, ...separator, ...app.portArguments.map((word) => word.replace('{port}', port))];
}
