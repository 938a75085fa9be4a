import type { Config } from '../../../config/types.ts';
import { FIX_FILE, UsageError } from '../../../shared/errors.ts';

const REFERENCE = /\$\{(\w+)(?::-([^}]*))?\}/g;
const MAX_LENGTH = 64 * 1024;

/** Fills in the config's `env` values. Each may name another; its own name means the env files' value. */
export function fillTemplates(
  config: Config,
  known: (name: string) => string | undefined,
): Map<string, string> {
  const filled = new Map<string, string>();
  const refuse = (name: string, problem: string): never => {
    throw new UsageError(`${config.file}: env.${name} ${problem}.`, { hint: FIX_FILE });
  };
  const fill = (name: string, trail: string[]): string => {
    if (trail.includes(name) || trail.length > 100)
      refuse(name, `refers to itself, through ${trail.join(', ')}`);
    const resolve = (_whole: string, reference: string, fallback?: string): string => {
      if (reference !== name && config.env.has(reference)) return fill(reference, [...trail, name]);
      const problem = `refers to \${${reference}}, which is no port, built-in value or variable of the env files`;
      return known(reference) ?? fallback ?? refuse(name, problem);
    };
    const value = filled.get(name) ?? (config.env.get(name) ?? '').replace(REFERENCE, resolve);
    if (value.length > MAX_LENGTH) refuse(name, 'is longer than 64 KiB');
    filled.set(name, value);
    return value;
  };
  return new Map([...config.env.keys()].map((name) => [name, fill(name, [])]));
}
