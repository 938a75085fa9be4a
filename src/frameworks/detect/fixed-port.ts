import type { App } from '../framework.ts';

const PORT_OPTION =
  /(?<![\w-])(-p[ =]?|--port[ =]|PORT=|runserver (?:[\w.]+:)?)(?:(\d{2,5})\b(?!:)|"?\$\{?PORT\b(?::?[-=](\d+))?)/;

/** What a start command, in `file`, says about its port. */
export function findPortInCommand(command: string, file: string): Partial<App> | undefined {
  const [option, flag, fixed, fallback] = command.match(PORT_OPTION) ?? [];
  if (option === undefined) return undefined;
  if (fixed === undefined) return { readsPort: 'environment', ...(fallback && { port: Number(fallback) }) };
  const flexible = `${flag}\${PORT:-${fixed}}`;
  return {
    port: Number(fixed),
    readsPort: 'nowhere',
    directStart: command.replace(PORT_OPTION, () => flexible),
    edit: { file, from: option, to: flexible },
  };
}

const FROM_VARIABLE =
  /\b(?:process\.env|Bun\.env)\.((?:[A-Z]+_)*PORT)\b[^\n;]{0,30}?(?:\|\||\?\?)\s*["']?(\d{2,5})\b/g;
const IN_CODE =
  /(\.listen\(\s*(?:\{\s*port:\s*)?|\b(?:const|let|var) (?:port|PORT)(?:: number)? = )(\d{2,5})\b/;

/** What a server's own source, in `file`, says about its port. */
export function findPortInCode(source: string, file: string): Partial<App> | undefined {
  const code = source.replace(/^\s*\/\/.*/gm, '');
  const lookups = [...code.matchAll(FROM_VARIABLE)];
  // Other names, such as DB_PORT, are for servers that it connects to.
  const [, portVariable, fallback] =
    lookups.find(([, name]) => /^(?:(?:APP|API|HTTP|SERVER|WEB)_)?PORT$/.test(name ?? '')) ?? [];
  if (portVariable) return { portVariable, port: Number(fallback) };
  const [from, lead, fixed] = code.match(IN_CODE) ?? [];
  if (from === undefined || /env\.PORT\b/.test(code) || !/\b(?:listen|serve)\(/.test(code)) return undefined;
  const to = `${lead}Number(process.env.PORT ?? ${fixed})`;
  return { port: Number(fixed), readsPort: 'nowhere', edit: { file, from, to } };
}
