import { shellQuote } from '../../shared/shell-quote.ts';
import { packagedFile, packagedPath } from '../../system/packaged-file.ts';

export const CLI_PATH = packagedPath('dist/cli.js');

/** Fills each `@NAME@` of a template. */
export function renderTemplate(name: string, values: Record<string, string> = {}): string {
  const text = packagedFile(`templates/hosts/${name}`);
  return text.replace(/@([A-Z_]+)@/g, (_whole, key: string) => values[key] ?? '');
}

/** The absolute paths of this Node and this wt-env, for files that are never committed. */
export const thisProgram = (cli = CLI_PATH): Record<string, string> => ({
  NODE: shellQuote(process.execPath),
  CLI: shellQuote(cli),
});

/**
 * Shell words that stand for `wt-env` on any machine. They never look in the worktree, whose files an
 * untrusted branch may have brought. `mainVariable` is where the host names the main checkout.
 */
export function portableCommand(mainVariable?: string): string {
  return renderTemplate('find-wt-env.sh', { GIT: mainVariable ? `git -C "$${mainVariable}"` : 'git' }).trim();
}
