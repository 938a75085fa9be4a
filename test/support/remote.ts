import { Checkout, Sandbox } from './sandbox.ts';

/** A clone, with `upstream` as its origin. */
export function clonedRepo(tracked = {}, local = { '.env': 'PORT=3000\n' }) {
  const sandbox = new Sandbox();
  const upstream = sandbox.repository(tracked, {}, 'acme/shop');
  sandbox.git('clone', '--quiet', upstream.path, 'shop');
  return { upstream, repo: sandbox.at('shop').write(local) };
}

/** Runs `wt-env new`, and gives the worktree whose path it printed. */
export async function made(repo, ...args) {
  const { stdout } = await repo.ok(['new', ...args]);
  return new Checkout(repo.sandbox, stdout.replace(/\n$/, ''));
}
