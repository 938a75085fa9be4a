import { constants } from 'node:os';
import type { Exit, Started } from '../shared/reports.ts';

const FORWARDED = ['SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGHUP', 'SIGUSR1', 'SIGUSR2'] as const;
const FROM_KEYBOARD = ['SIGINT', 'SIGQUIT'];

/** Makes this process behave as the command that it runs: it forwards signals, and exits with the same status. */
export async function passThrough(
  start: (onStart: (started: Started) => void) => Promise<Exit>,
): Promise<void> {
  const { status, signal } = await start(({ kill, mark }) => {
    // Servers that overwrite their own environment with a title are still found, as our children.
    if (mark) process.title = mark;
    // A terminal sends these to the command itself, and many servers skip their clean shutdown on a second one.
    const reachesItAnyway = (name: string): boolean =>
      FROM_KEYBOARD.includes(name) && process.stdin.isTTY === true;
    for (const name of FORWARDED) process.on(name, () => reachesItAnyway(name) || kill(name));
  });
  process.exitCode = status ?? 128 + constants.signals[signal as NodeJS.Signals];
}
