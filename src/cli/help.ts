import { type Command, Option } from 'commander';

export const jsonOption = (): Option => new Option('--json', 'print the result as one JSON object');

export const examples = (...commands: string[]): string =>
  `\nExamples:\n${commands.map((command) => `  wt-env ${command}`).join('\n')}`;

const GROUPS = {
  'Create and remove:': ['up', 'down', 'new', 'rm', 'gc', 'db'],
  'Work in a worktree:': ['start', 'stop', 'logs', 'run', 'env', 'compose'],
  'Inspect:': ['ls', 'status', 'doctor'],
  'Set up:': ['init', 'activate', 'hook', 'completion'],
};

/** Groups the commands in `--help`. Call it after every command has been added. */
export function arrangeHelp(program: Command): void {
  for (const command of program.commands) {
    const [heading] = Object.entries(GROUPS).find(([, names]) => names.includes(command.name())) ?? [];
    if (heading) command.helpGroup(heading);
    command.showHelpAfterError(`For usage, run: wt-env ${command.name()} --help`);
  }
  program
    .commandsGroup('Set up:')
    .helpCommand('help [command]', "show a command's options and examples")
    .configureHelp({
      subcommandTerm: (command) => `${command.name()} ${command.usage().replace('[options]', '').trim()}`,
    });
}
