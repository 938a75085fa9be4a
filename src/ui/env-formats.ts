import { portableValue, quoteEnvValue } from '../features/env/quote.ts';
import { UsageError } from '../shared/errors.ts';
import type { EnvReport } from '../shared/reports.ts';
import { fishQuote, shellQuote } from '../shared/shell-quote.ts';

interface Syntax {
  set(name: string, value: string): string;
  unset?(name: string): string;
}

const SYNTAXES = {
  dotenv: {
    set(name, value) {
      const written = quoteEnvValue(portableValue(value));
      if (written !== undefined) return `${name}=${written}`;
      throw new UsageError(
        `${name} has a value that cannot be quoted so that every .env loader reads it the same.`,
        {
          hint: 'Run: wt-env env --format sh',
        },
      );
    },
  },
  sh: { set: (name, value) => `export ${name}=${shellQuote(value)}`, unset: (name) => `unset ${name}` },
  fish: {
    set: (name, value) => `set -gx ${name} ${fishQuote(value)};`,
    unset: (name) => `set -e ${name};`,
  },
} satisfies Record<string, Syntax>;

export const ENV_FORMATS = [...Object.keys(SYNTAXES), 'json'];

export function formatEnv({ values, unset }: EnvReport, format: keyof typeof SYNTAXES | 'json'): string {
  if (format === 'json') return `${JSON.stringify(values, null, 2)}\n`;
  const syntax: Syntax = SYNTAXES[format];
  // Env files allow dots and dashes in names; shells do not.
  const isName = (name: string): boolean => /^[A-Za-z_]\w*$/.test(name);
  const lines = [
    ...unset.filter(isName).flatMap((name) => syntax.unset?.(name) ?? []),
    ...Object.entries(values)
      .filter(([name]) => isName(name))
      .map(([name, value]) => syntax.set(name, value)),
  ];
  return lines.map((line) => `${line}\n`).join('');
}
