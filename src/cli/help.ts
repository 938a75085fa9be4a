import { Option } from 'commander';

export const jsonOption = (): Option => new Option('--json', 'print the result as one JSON object');

export const examples = (...commands: string[]): string =>
  `\nExamples:\n${commands.map((command) => `  wt-env ${command}`).join('\n')}`;
