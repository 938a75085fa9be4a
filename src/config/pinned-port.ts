import type { App } from './types.ts';

const PORT_SETTING =
  /(?<![\w-])(-p[ =]?|--port[ =]|PORT=|runserver (?:[\w.]+:)?)(?:(\d{2,5})\b|"?\$\{?PORT\b(?::?[-=](\d+))?)/;

/** What a start command, in `file`, says about its port. */
export function findPinnedPort(command: string, file: string): Partial<App> | undefined {
  const [setting, flag, fixed, fallback] = command.match(PORT_SETTING) ?? [];
  if (setting === undefined) return undefined;
  if (fixed === undefined) return { readsPort: 'environment', ...(fallback && { port: Number(fallback) }) };
  const flexible = `${flag}\${PORT:-${fixed}}`;
  return {
    port: Number(fixed),
    readsPort: 'nowhere',
    directStart: command.replace(PORT_SETTING, () => flexible),
    edit: { file, from: setting, to: flexible },
  };
}
