import type { Address, Launch } from './plan.ts';

/** With no URL to wait for, a command counts as started once it has been silent this long, or has run four times as long. */
const SETTLE_MS = 4000;
/** After this much silence, a command has started all that it will, and a crashed server will not come back. */
const FINAL_SILENCE_MS = 10_000;

/** What shows a crash below a program that lives on, such as nodemon, concurrently or Django's reloader. */
export const CRASH_LINE =
  /app crashed|Failed running '|Node\.js v[\d.]+$|exited with code [1-9]|Traceback \(most recent call last\)/;

/** How a starting app stands at one moment. */
export interface Sight {
  /** The addresses that have not answered. */
  missing: Address[];
  /** The ports on which the checkout's own processes or containers listen. */
  held: number[];
  /** Whether the commands have answered on a port that is no address. */
  answersElsewhere: boolean;
  /** Whether the commands have all ended well, with no process left. */
  hasEnded: boolean;
  hasContainers: boolean;
  hasLoggedCrash: boolean;
  /** Since the last line of the log, or the last first answer. */
  silentMs: number;
  spentMs: number;
}

export type Verdict = 'starting' | 'started' | 'ended' | 'crashed' | 'late';

export const ofProcesses = (addresses: Address[]): Address[] =>
  addresses.filter(({ isContainer }) => !isContainer);

/** Whether the commands may serve on ports that nothing foretold. */
export const explores = ({ commands, isCustom, addresses }: Launch): boolean =>
  commands.length > 0 && (isCustom || ofProcesses(addresses).length === 0);

export function judge(launch: Launch, sight: Sight, limitMs: number): Verdict {
  const { missing, held, hasEnded, silentMs, spentMs } = sight;
  const expected = ofProcesses(launch.addresses);
  const unheld = ofProcesses(missing).filter(({ port }) => !held.includes(port));
  if (hasEnded && (expected.length > 0 ? unheld.length > 0 : !sight.hasContainers)) return 'ended';

  const isLate = spentMs > limitMs;
  const isFinal = silentMs > FINAL_SILENCE_MS;
  const hasAnswered = sight.answersElsewhere || expected.some((address) => !missing.includes(address));
  if (missing.length === 0) {
    const isSettled = hasEnded || isLate || silentMs > SETTLE_MS || spentMs > 4 * SETTLE_MS;
    return !explores(launch) || hasAnswered || isSettled ? 'started' : 'starting';
  }
  if (isFinal && sight.hasLoggedCrash) return 'crashed';
  // The user's own command need not start every app.
  if (launch.isCustom && hasAnswered && unheld.length === missing.length && (isFinal || isLate))
    return 'started';
  return isLate ? 'late' : 'starting';
}
