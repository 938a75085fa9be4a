import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { UpContext } from '../commands/up.ts';
import { UsageError } from '../shared/errors.ts';
import type { DownReport, UpReport } from '../shared/reports.ts';
import { unlessMissing } from '../system/files.ts';
import { IN_NEW_VARIABLE } from '../system/git/hooks.ts';
import { nearestCheckout } from '../system/git/nearest-checkout.ts';
import { readWorkingState } from '../system/git/working-state.ts';
import type { CommonOptions } from '../worktree/options.ts';
import type { HostDefinition } from './host.ts';
import type { Host } from './index.ts';

/** What a host's event calls for. Only this work loads the rest of wt-env. */
export type HookWork =
  { up(options: CommonOptions): Promise<UpReport> } | { down(options: CommonOptions): Promise<DownReport> };

export const provisioning =
  (cwd: string, context: UpContext = {}) =>
  async (options: CommonOptions): Promise<UpReport> =>
    (await import('../commands/up.ts')).upWith({ ...options, cwd, unattended: true }, context);

export const takingDown =
  (cwd: string) =>
  async (options: CommonOptions): Promise<DownReport> =>
    (await import('../commands/down.ts')).down({ ...options, cwd, unattended: true });

/** An all-zero previous commit means a new checkout: a worktree, or a clone, which needs nothing. */
function gitWork([previous = '0']: string[]): HookWork | undefined {
  const checkout = /^0+$/.test(previous) && !process.env[IN_NEW_VARIABLE] && nearestCheckout(process.cwd());
  return checkout && checkout.gitDir !== checkout.commonDir ? { up: provisioning(process.cwd()) } : undefined;
}

function poolOf({ ports }: HostDefinition<Host>): UpContext['pool'] {
  const text = ports && process.env[ports.variable];
  if (!ports || !text) return undefined;
  const first = Number(text);
  if (/^\d+$/.test(text) && first > 0 && first <= 65535)
    return { first, last: Math.min(first + ports.count - 1, 65535) };
  throw new UsageError(`${ports.variable} is ${JSON.stringify(text)}, which is not a port.`, {
    hint: 'Unset it, then run: wt-env up',
  });
}

/** Whether git may refuse to remove the worktree without `--force`. One that stays must keep its data. */
async function mayStay(directory: string): Promise<boolean> {
  const checkout = existsSync(directory) && nearestCheckout(directory);
  if (!checkout) return false;
  return (
    ['locked', 'modules'].some((name) => existsSync(resolve(checkout.gitDir, name))) ||
    (await readWorkingState(directory)).unsaved.length > 0
  );
}

/** `undefined` when there is nothing to do. */
export async function hookWork(host: HostDefinition<Host>, args: string[]): Promise<HookWork | undefined> {
  if (host.name === 'git') return gitWork(args);
  const [event = 'up', ...others] = args;
  if ((event !== 'up' && event !== 'down') || others.length > 0) {
    throw new UsageError(`${host.name} has no event ${JSON.stringify(args.join(' '))}.`, {
      hint: `Run: wt-env hook run ${host.name} up|down`,
    });
  }
  const stated = host.worktreeVariable && process.env[host.worktreeVariable];
  // A working directory that was deleted has no path any more. The next `up` reclaims what it had.
  const directory = stated ? resolve(stated) : unlessMissing(() => process.cwd());
  if (directory === undefined) return undefined;
  if (event === 'up') return { up: provisioning(directory, { pool: poolOf(host) }) };
  return host.mayKeepWorktree && (await mayStay(directory)) ? undefined : { down: takingDown(directory) };
}
