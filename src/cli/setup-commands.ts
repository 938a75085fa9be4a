import { Argument, type Command, Option } from 'commander';
import { TEMPLATES } from '../frameworks/index.ts';
import { SHELLS, shellAnswer, startUpLine } from '../ui/shell.ts';
import { arrangeHelp, examples, jsonOption } from './help.ts';
import { print, show } from './perform.ts';

const shellArgument = (): Argument => new Argument('<shell>', 'the shell').choices(SHELLS);

const startUpExamples = (command: string): string =>
  `\nExamples, for the shell's start-up file:\n${SHELLS.map((shell) => `  ${startUpLine(command, shell)}`).join('\n')}`;

/** The commands for setting a project up, and for finding what is wrong. */
export function addSetupCommands(program: Command): void {
  program
    .command('init')
    .description('show what is detected, and write a config')
    .option('-y, --yes', 'ask nothing, and install the hooks')
    .addOption(new Option('--template <name>', 'use this template, not the detected ones').choices(TEMPLATES))
    .addOption(jsonOption())
    .addHelpText('after', examples('init', 'init --yes --template django'))
    .action(async (flags) => (await import('./init-dialogue.ts')).runInit(flags));

  program
    .command('doctor')
    .description('explain what is broken or still shared')
    .addOption(jsonOption())
    .addHelpText(
      'after',
      `\nIt changes nothing, and exits 1 when it finds a fault.\n${examples('doctor', 'doctor --json')}`,
    )
    .action(async (flags) => {
      const report = await (await import('../commands/doctor.ts')).doctor();
      await show(flags, report, (await import('../ui/doctor.ts')).doctorLines);
      if (!report.healthy) process.exitCode = 1;
    });

  program
    .command('activate')
    .description("print a hook that gives a shell its worktree's values")
    .addArgument(shellArgument())
    .addHelpText('after', startUpExamples('activate'))
    .action(async (shell) => print((await import('../commands/activate.ts')).activationScript(shell)));

  // Shells that were activated before an upgrade go on calling this, so its arguments must stay as they are.
  program
    .command('shell-values', { hidden: true })
    .addArgument(new Argument('<syntax>').choices(['sh', 'fish']))
    .argument('<question...>')
    .action(async (syntax, question) => {
      const { code, note } = shellAnswer(
        await (await import('../commands/activate.ts')).recordedChanges(question),
        syntax,
      );
      process.stderr.write(note);
      print(code);
    });

  program
    .command('completion')
    .description('print the completion script for a shell')
    .addArgument(shellArgument())
    .addHelpText('after', startUpExamples('completion'))
    .action(async (shell) => print((await import('../commands/completion.ts')).completionScript(shell)));

  program
    .command('complete-words', { hidden: true })
    .argument('[words...]')
    .action(async (words) => print(await (await import('./complete.ts')).completeWords(program, words)));

  arrangeHelp(program);
}
