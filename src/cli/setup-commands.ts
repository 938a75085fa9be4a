import { Argument, type Command, Option } from 'commander';
import { TEMPLATES } from '../frameworks/index.ts';
import { arrangeHelp, examples, jsonOption } from './help.ts';
import { print, show } from './perform.ts';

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
    .command('completion')
    .description('print the completion script for a shell')
    .addArgument(new Argument('<shell>', 'the shell').choices(['bash', 'zsh', 'fish']))
    .addHelpText(
      'after',
      `\nExamples, for the shell's start-up file:\n  eval "$(wt-env completion bash)"\n  eval "$(wt-env completion zsh)"\n  wt-env completion fish | source`,
    )
    .action(async (shell) => print((await import('../commands/completion.ts')).completionScript(shell)));

  program
    .command('complete-words', { hidden: true })
    .argument('[words...]')
    .action(async (words) => print(await (await import('./complete.ts')).completeWords(program, words)));

  arrangeHelp(program);
}
