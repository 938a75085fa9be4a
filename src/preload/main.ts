// Every Node process that inherits a worktree's NODE_OPTIONS loads this: global tools too, and processes in other
// directories. So it loads the rest, and Node's own modules, only once it has found a table.
import { orNothing } from '../shared/or-nothing.ts';
import { say } from './say.ts';
import { findWorktree } from './worktree.ts';

const { Deno } = globalThis as {
  Deno?: { permissions: { querySync(what: { name: string }): { state: string } } };
};

/** Without them, Deno would stop and ask the user at each step. */
const lacksPermissions = (): boolean =>
  ['read', 'env', 'run'].some((name) => Deno && Deno.permissions.querySync({ name }).state !== 'granted');

function start(): void {
  if (lacksPermissions()) {
    say('Deno lacks --allow-read, --allow-env or --allow-run, so its fixed ports are not moved.');
    return;
  }
  const worktree = orNothing(() => findWorktree(process.cwd(), process.argv[1]));
  if (require.main === module) {
    const { movedArguments }: typeof import('./port-arguments.ts') = require('./port-arguments.ts');
    process.stdout.write(movedArguments(process.argv.slice(2), worktree));
  } else if (worktree?.table()) {
    const { redirect }: typeof import('./redirect.ts') = require('./redirect.ts');
    redirect(worktree);
  }
}

try {
  start();
} catch (error) {
  // Going on could reach the main checkout's server.
  say((error as Error).message.replace(/^wt-env /, ''));
  process.exit(1);
}
