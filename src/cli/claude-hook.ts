import { badPayload, readClaudeEvent } from '../hosts/claude/event.ts';
import { enterDirectory } from '../hosts/claude/session.ts';
import { UsageError } from '../shared/errors.ts';
import { claudeAnswer } from '../ui/claude.ts';
import { shellAnswer } from '../ui/shell.ts';
import { downLines, upLines } from '../ui/summaries.ts';
import type { CommonOptions } from '../worktree/options.ts';
import { perform, print, printJson } from './perform.ts';

/** For the code in CLAUDE_ENV_FILE. */
async function exportsFor(question: string[]): Promise<string> {
  return shellAnswer(await (await import('../commands/activate.ts')).presentChanges(question), 'sh').code;
}

/** Claude Code describes its event in JSON on stdin, and reads an answer from stdout. */
export async function answerClaude(args: string[]): Promise<void> {
  if (args[0] === 'env') return print(await exportsFor(args.slice(1)));
  if (args.length > 0)
    throw new UsageError('Claude Code names its event in the payload.', {
      hint: 'Run: wt-env hook run claude',
    });
  if (process.stdin.isTTY) throw badPayload('is missing');
  const event = await readClaudeEvent(process.stdin);
  const worktrees = () => import('../hosts/claude/worktrees.ts');
  if (event.name === 'WorktreeRemove') {
    const { removeForClaude } = await worktrees();
    return void (await perform({}, (options) => removeForClaude(event, options), downLines));
  }
  if (event.name === 'WorktreeCreate') {
    const { createForClaude } = await worktrees();
    const report = await perform({}, (options) => createForClaude(event, options), upLines);
    if (report === undefined) return;
    print(`${report.path}\n`);
  } else {
    const enter = (options: CommonOptions) =>
      enterDirectory(event.cwd, event.name === 'SessionStart', options);
    const report = await perform({}, enter, () => []);
    const answer = report && claudeAnswer(event.name, report);
    if (answer === undefined) return;
    printJson(answer);
  }
  // Claude Code reads the answer only after a success.
  process.exitCode = 0;
}
