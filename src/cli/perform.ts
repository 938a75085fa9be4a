import { constants } from 'node:os';
import { asWtEnvError, WtEnvError } from '../shared/errors.ts';
import { orNothing } from '../shared/or-nothing.ts';
import { isWithin } from '../shared/paths.ts';
import { IncompleteError, type Outcome, type UpReport } from '../shared/reports.ts';
import { failureLines, troubleLines } from '../ui/outcome.ts';
import { type Progress, plainProgress } from '../ui/progress.ts';
import { isLive, openTerminal, type Terminal } from '../ui/terminal.ts';
import type { CommonOptions } from '../worktree/options.ts';

export interface JsonFlag {
  json?: boolean;
}

/** Results go to stdout; everything else goes to stderr. */
export const print = (text: string): void => void process.stdout.write(text);
export const printJson = (value: unknown): void => print(`${JSON.stringify(value, null, 2)}\n`);

export async function reportError(error: unknown, { json }: JsonFlag): Promise<void> {
  const failure = asWtEnvError(error);
  const terminal = await openTerminal(process.stderr);
  terminal.print(failureLines(terminal, failure, true));
  if (json) printJson({ version: 1, error: { message: failure.message, hint: failure.hint } });
  process.exitCode = failure.exitCode;
}

/** The first Ctrl-C stops the work cleanly. A second one, with no listener left, ends the process. */
function abortOnSignal(): AbortSignal {
  const controller = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const)
    process.once(name, () => controller.abort(name));
  return controller.signal;
}

/** The path of the worktree that a report is about, unless the user is in it. */
function elsewhere({ worktree }: Outcome & Partial<Pick<UpReport, 'worktree'>>): string | undefined {
  return worktree && !isWithin(worktree.path, orNothing(process.cwd) ?? '') ? worktree.path : undefined;
}

/** Runs an operation that changes things: progress and its summary go to stderr, `--json` to stdout. */
export async function perform<Report extends Outcome>(
  flags: JsonFlag,
  operation: (options: CommonOptions) => Promise<Report>,
  describe: (terminal: Terminal, report: Report) => string[],
  hint = 'Nothing is lost. To resume, run the same command again; to undo, run: wt-env down',
): Promise<Report | undefined> {
  const signal = abortOnSignal();
  const terminal = await openTerminal(process.stderr);
  const progress: Progress = isLive(process.stderr)
    ? (await import('../ui/live-progress.ts')).liveProgress(terminal)
    : plainProgress(terminal);
  const result = await operation({ signal, onProgress: progress.listen }).catch(asWtEnvError);
  progress.end();
  if (signal.aborted && result instanceof WtEnvError) {
    await reportError(new WtEnvError('Interrupted.', { hint }), flags);
    process.exitCode = 128 + constants.signals[signal.reason as NodeJS.Signals];
    return undefined;
  }
  if (result instanceof WtEnvError && !(result instanceof IncompleteError)) throw result;
  const report: Report = result instanceof IncompleteError ? result.report : result;
  // A dry run's plan is its result.
  const out = report.dryRun && !flags.json ? await openTerminal(process.stdout) : terminal;
  out.print(describe(out, report));
  terminal.print(
    troubleLines(terminal, report, ({ step }) => progress.hasShownOutput(step), elsewhere(report)),
  );
  if (flags.json) printJson(report);
  if (report.failures.length > 0) process.exitCode = 1;
  return report;
}

/** Prints the result of an operation that only reads. */
export async function show<Report>(
  { json }: JsonFlag,
  report: Report,
  describe: (terminal: Terminal, report: Report) => string[],
): Promise<void> {
  if (json) return printJson(report);
  const terminal = await openTerminal(process.stdout);
  terminal.print(describe(terminal, report));
}
