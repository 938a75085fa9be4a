import { badPayload, readClaudeEvent } from '../hosts/claude/event.ts';
import { enterDirectory } from '../hosts/claude/session.ts';
import { hookWork } from '../hosts/events.ts';
import { hostNamed } from '../hosts/names.ts';
import { UsageError } from '../shared/errors.ts';
import { claudeAnswer, reversibleExports } from '../ui/hooks.ts';
import { downLines, upLines } from '../ui/summaries.ts';
import { perform, printJson, reportError } from './perform.ts';

async function answerClaude(args: string[]): Promise<void> {
  if (args.join(' ') === 'env') {
    const { env } = await import('../commands/env.ts');
    return void process.stdout.write(reversibleExports(await env({ unattended: true }), process.env));
  }
  if (args.length > 0)
    throw new UsageError('Claude Code names its event in the payload.', {
      hint: 'Run: wt-env hook run claude',
    });
  if (process.stdin.isTTY) throw badPayload('is missing');
  const event = await readClaudeEvent(process.stdin);
  if (event.name !== 'WorktreeCreate' && event.name !== 'WorktreeRemove') {
    const report = await perform(
      {},
      (options) => enterDirectory(event.cwd, event.name === 'SessionStart', options),
      () => [],
    );
    const answer = report && claudeAnswer(event.name, report);
    if (answer === undefined) return;
    printJson(answer);
    // Claude Code reads the answer only after a success.
    process.exitCode = 0;
    return;
  }
  const { createForClaude, removeForClaude } = await import('../hosts/claude/worktrees.ts');
  if (event.name === 'WorktreeRemove')
    return void (await perform({}, (options) => removeForClaude(event.cwd, event.path, options), downLines));
  const report = await perform(
    {},
    (options) => createForClaude(event.cwd, event.worktreeName, options),
    upLines,
  );
  if (report === undefined) return;
  process.stdout.write(`${report.path}\n`);
  process.exitCode = 0;
}

export async function runHook(name: string, args: string[]): Promise<void> {
  const host = hostNamed(name);
  if (host === 'claude') {
    return answerClaude(args).catch(async (error) => {
      await reportError(error, {});
      // To Claude Code, 2 means "block this", and hands the message to the model as an objection.
      process.exitCode = 1;
    });
  }
  const work = await hookWork(host, args);
  if (work) await ('up' in work ? perform({}, work.up, upLines) : perform({}, work.down, downLines));
}
