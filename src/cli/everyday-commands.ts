import { type Command, Option } from 'commander';
import { sentenceFor } from '../features/notices.ts';
import type { ReportedNotice } from '../shared/notices.ts';
import { ENV_FORMATS, formatEnv } from '../ui/env-formats.ts';
import { listLines, statusLines } from '../ui/listings.ts';
import { examples, jsonOption } from './help.ts';
import { passThrough } from './pass-through.ts';
import { print, printJson, show } from './perform.ts';

const modeOption = (): Option =>
  new Option('--mode <mode>', 'include the values that only this mode has').choices(['development', 'test']);

const onNotice = (notice: ReportedNotice): void =>
  void process.stderr.write(`wt-env: ${sentenceFor(notice)}\n`);

/** The commands for working in a worktree and for looking at it. */
export function addEverydayCommands(program: Command): void {
  program
    .command('run')
    .description("run a command with the worktree's values")
    .argument('<command...>')
    .addOption(modeOption())
    .passThroughOptions()
    .addHelpText('after', examples('run -- npm run dev', 'run --mode test -- npm test'))
    .action(async (command, flags) => {
      const { run } = await import('../commands/run.ts');
      await passThrough((onStart) => run(command, { ...flags, onStart, onNotice }));
    });

  program
    .command('env')
    .description("print the worktree's values")
    .addOption(new Option('--format <format>', 'how to write them').choices(ENV_FORMATS).default('dotenv'))
    .addOption(modeOption())
    .addOption(jsonOption())
    .addHelpText('after', examples('env', 'env --format fish | source'))
    .action(async (flags) => {
      const report = await (await import('../commands/env.ts')).env({ ...flags, onNotice });
      if (flags.json) printJson(report);
      else print(formatEnv(report, flags.format));
    });

  program
    .command('compose')
    .description('run docker compose for this worktree')
    .argument('[args...]', "Compose's arguments; `override` prints the override's path")
    .allowUnknownOption()
    .passThroughOptions()
    .addHelpText('after', examples('compose up -d', 'compose override'))
    .action(async (args: string[]) => {
      const { compose, composeOverride } = await import('../commands/compose.ts');
      if (args.join(' ') === 'override') print(`${await composeOverride()}\n`);
      else await passThrough((onStart) => compose(args, { onStart }));
    });

  program
    .command('ls')
    .description('list the worktrees')
    .option('--all', 'list those of every repository')
    .addOption(jsonOption())
    .addHelpText('after', examples('ls', 'ls --all --json'))
    .action(async (flags) => show(flags, await (await import('../commands/list.ts')).list(flags), listLines));

  program
    .command('status')
    .description('show this worktree in detail, with live checks')
    .addOption(jsonOption())
    .addHelpText('after', examples('status'))
    .action(async (flags) =>
      show(flags, await (await import('../commands/status.ts')).status(), statusLines),
    );
}
