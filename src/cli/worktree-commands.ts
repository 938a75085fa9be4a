import { type Command, Option } from 'commander';
import { UsageError } from '../shared/errors.ts';
import { STEPS, type Step } from '../shared/steps.ts';
import { newLines } from '../ui/started.ts';
import { downLines, gcLines, removeLines, removeMergedLines, resetLines, upLines } from '../ui/summaries.ts';
import { timeoutOption } from './app-commands.ts';
import { examples, jsonOption } from './help.ts';
import { perform, print } from './perform.ts';

const stepsOption = (flag: string, description: string): Option =>
  new Option(`${flag} <steps>`, description).argParser((text, earlier: Step[] = []) => [
    ...earlier,
    ...(text.split(/[\s,]+/).filter(Boolean) as Step[]),
  ]);

/** The commands that create and remove a worktree's resources. */
export function addWorktreeCommands(program: Command): void {
  program
    .command('up')
    .description('give a worktree its own files, ports and data')
    .argument('[path]', "the worktree's directory or name; by default, the current one")
    .option('--dry-run', 'show what would change')
    .addOption(stepsOption('--only', 'run only these steps'))
    .addOption(stepsOption('--skip', 'leave these steps out'))
    .option('--from <dir>', 'the main checkout, for a clone or a non-git working copy')
    .addOption(jsonOption())
    .addHelpText(
      'after',
      `\nSteps: ${STEPS.join(', ')}\n${examples('up', 'up --skip install,setup', 'up --from ~/code/shop')}`,
    )
    .action(async (path, flags) => {
      const { up } = await import('../commands/up.ts');
      const cwd = path && (await (await import('../worktree/named-checkout.ts')).pathOrNamed(path));
      await perform(flags, (options) => up({ ...flags, ...options, cwd }), upLines);
    });

  program
    .command('down')
    .description('undo up, and keep the worktree')
    .argument('[path]', 'a directory of the worktree; by default, the current one')
    .option('--dry-run', 'show what would be removed')
    .option('--force', 'skip and report what cannot be reached')
    .addOption(jsonOption())
    .addHelpText('after', examples('down', 'down --dry-run ../shop.worktrees/auth'))
    .action(async (cwd, flags) => {
      const { down } = await import('../commands/down.ts');
      await perform(flags, (options) => down({ ...flags, ...options, cwd }), downLines);
    });

  program
    .command('new')
    .description('make a worktree, run up, and print its path')
    .argument('[name]', "a new or existing branch, '#1234', or a pull request's URL")
    .option('--base <base>', 'where a new branch starts: fresh, head or a ref')
    .option('--path <dir>', 'where to put it, instead of ../<repo>.worktrees/<name>')
    .addOption(stepsOption('--only', 'run only these steps of up'))
    .addOption(stepsOption('--skip', 'leave these steps of up out'))
    .option('--from <dir>', 'the checkout to take files and data from')
    .option('--dry-run', 'show what it would get')
    .option('--start', 'start the app too')
    .addOption(timeoutOption())
    .addOption(jsonOption())
    .addHelpText('after', examples('new auth --start', "new '#1234'", 'new spike --base head'))
    .action(async (name, flags) => {
      const { newWorktree } = await import('../commands/new.ts');
      const report = await perform(flags, (options) => newWorktree({ ...flags, ...options, name }), newLines);
      if (report && !flags.json && !flags.dryRun) print(`${report.path}\n`);
    });

  program
    .command('rm')
    .description('run down, then remove the worktree')
    .argument('[worktree]', 'its name, branch or path')
    .option('--merged', 'every worktree whose branch has been merged')
    .option('--dry-run', 'show what would be removed')
    .option('-f, --force', 'even with unsaved work, a lock or a server that is down')
    .addOption(jsonOption())
    .addHelpText('after', examples('rm auth', 'rm --force .', 'rm --merged --dry-run'))
    .action(async (name, flags) => {
      if ((name === undefined) !== Boolean(flags.merged))
        throw new UsageError('rm takes either a worktree or --merged.', {
          hint: 'For example: wt-env rm auth',
        });
      if (flags.merged) {
        const { removeMerged } = await import('../commands/remove-merged.ts');
        return void (await perform(
          flags,
          (options) => removeMerged({ ...flags, ...options }),
          removeMergedLines,
        ));
      }
      const { remove } = await import('../commands/remove.ts');
      await perform(flags, (options) => remove(name, { ...flags, ...options }), removeLines);
    });

  program
    .command('gc')
    .description('reclaim what belongs to worktrees that are gone')
    .option('--dry-run', 'show what would be reclaimed')
    .option('--force', "also drop moved worktrees' data and recoverable files")
    .addOption(jsonOption())
    .addHelpText('after', examples('gc --dry-run'))
    .action(async (flags) => {
      const { gc } = await import('../commands/gc.ts');
      await perform(flags, (options) => gc({ ...flags, ...options }), gcLines);
    });

  program
    .command('db')
    .description("work on the worktree's databases")
    .command('reset')
    .description('clone the databases again, then run setup')
    .argument('[variable]', 'only the database that this variable names')
    .option('--from <worktree>', "take another worktree's data, not the main checkout's")
    .addOption(jsonOption())
    .addHelpText('after', examples('db reset', 'db reset DATABASE_URL', 'db reset --from auth'))
    .action(async (variable, flags) => {
      const { resetDatabases } = await import('../commands/db-reset.ts');
      await perform(flags, (options) => resetDatabases({ ...flags, ...options, variable }), resetLines);
    });
}
