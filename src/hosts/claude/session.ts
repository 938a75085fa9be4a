import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { emptyUpReport, problemOf, reportOf, type UpReport } from '../../shared/reports.ts';
import { shellQuote } from '../../shared/shell-quote.ts';
import { realPath } from '../../system/files.ts';
import { nearestCheckout } from '../../system/git/nearest-checkout.ts';
import { packagedPath } from '../../system/packaged-file.ts';
import type { CommonOptions } from '../../worktree/options.ts';
import { renderTemplate, thisProgram } from '../editing/templates.ts';
import { provisioning } from '../events.ts';
import { badPayload } from './event.ts';

/**
 * Only a session's start may add to the code that runs before each Bash call, so it is added in the main
 * checkout too, for the worktrees that the session enters later.
 */
function followWorktrees(envFile: string): void {
  const code = renderTemplate('claude-env.sh', {
    ...thisProgram(),
    SCRIPT: shellQuote(packagedPath('templates/shells/sh')),
  });
  const present = existsSync(envFile) ? readFileSync(envFile, 'utf8') : '';
  if (!present.includes(code)) appendFileSync(envFile, `\n${code}`);
}

/** Provisions the worktree that a session or an agent is in, unless it is ready. */
export async function enterDirectory(
  cwd: string,
  startsSession: boolean,
  options: CommonOptions,
): Promise<UpReport> {
  if (!existsSync(cwd)) throw badPayload(`names ${cwd}, which does not exist`);
  if (startsSession && process.env.CLAUDE_ENV_FILE) followWorktrees(process.env.CLAUDE_ENV_FILE);
  const checkout = nearestCheckout(realPath(cwd));
  if (checkout === undefined) return emptyUpReport();
  // Claude Code fires no hook when it removes a worktree, and no later `up` may come to reclaim it.
  const repositoryDir = join(checkout.commonDir, 'wt-env');
  if (startsSession && existsSync(join(repositoryDir, 'repository')))
    (await import('../../worktree/reclaim/reclaim.ts')).reclaimInBackground(repositoryDir);
  const hasId = existsSync(join(checkout.gitDir, 'wt-env/id'));
  if (!hasId && checkout.gitDir === checkout.commonDir) return emptyUpReport();
  const ready = hasId && (await (await import('../ready-report.ts')).readyReport(checkout));
  // The agent must hear of a failure too, or it would take the main checkout's resources for its own.
  const failed = (error: unknown): UpReport => ({ ...emptyUpReport(), failures: [problemOf(error)] });
  return ready || reportOf(provisioning(cwd)(options)).catch(failed);
}
