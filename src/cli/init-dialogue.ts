import { createInterface } from 'node:readline/promises';
import { installHooks } from '../commands/hook.ts';
import { type InitOptions, init } from '../commands/init.ts';
import { initLines, nextStepLines } from '../ui/init.ts';
import { openTerminal } from '../ui/terminal.ts';
import { type JsonFlag, printJson } from './perform.ts';

/** Enter is yes. Ctrl-C and the end of input are no. */
async function confirm(question: string): Promise<boolean> {
  const dialogue = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => dialogue.once('close', () => resolve('no')));
  const answer = await Promise.race([dialogue.question(`${question} [Y/n] `).catch(() => 'no'), closed]);
  dialogue.close();
  return /^(?:y|yes|)$/i.test(answer.trim());
}

type InitFlags = JsonFlag & Pick<InitOptions, 'template'> & { yes?: boolean };

export async function runInit({ yes, json, template }: InitFlags): Promise<void> {
  const report = await init({ template, hooks: yes });
  if (report.failures.length > 0) process.exitCode = 1;
  if (json) return printJson(report);
  const terminal = await openTerminal(process.stdout);
  terminal.print(initLines(terminal, report));
  const lacking = report.hosts.filter(({ installed }) => !installed).map(({ host }) => host);
  const mayAsk =
    !yes && lacking.length > 0 && process.stdin.isTTY && process.stdout.isTTY && process.stderr.isTTY;
  const agreed =
    mayAsk && (await confirm(`\nInstall hooks that provision new worktrees (${lacking.join(', ')})?`));
  const { hooks } = agreed ? await installHooks() : report;
  terminal.print(nextStepLines(terminal, { ...report, hooks }));
}
