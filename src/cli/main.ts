import { Command, CommanderError } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { useOwnEnvironment } from '../features/shell/activation.ts';
import { addAppCommands } from './app-commands.ts';
import { addEverydayCommands } from './everyday-commands.ts';
import { examples } from './help.ts';
import { addHookCommands } from './hook-commands.ts';
import { printJson, reportError } from './perform.ts';
import { addSetupCommands } from './setup-commands.ts';
import { addWorktreeCommands } from './worktree-commands.ts';

useOwnEnvironment();

// A closed pipe, as after `| head`, must not stop a teardown halfway.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

const program = new Command('wt-env')
  .description(`${manifest.description}.`)
  .version(manifest.version)
  .enablePositionalOptions()
  .showHelpAfterError('For usage, run: wt-env --help')
  .addHelpText('after', examples('new auth', 'run -- npm run dev', 'rm auth'))
  .exitOverride();
addWorktreeCommands(program);
addAppCommands(program);
addEverydayCommands(program);
addHookCommands(program);
addSetupCommands(program);

let flags = {};
program.hook('preAction', (_program, command) => {
  flags = command.opts();
});

program.parseAsync().catch(async (error) => {
  if (!(error instanceof CommanderError)) return reportError(error, flags);
  if (error.exitCode === 0) return;
  // Commander has printed its message, and stopped before it parsed `--json`.
  if (process.argv.includes('--json'))
    printJson({ version: 1, error: { message: error.message.replace(/^error: /, '') } });
  process.exitCode = 2;
});
