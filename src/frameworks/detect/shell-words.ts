/** One simple command of a script. */
export interface ShellCommand {
  /** Without their quotes. Variables are not expanded. */
  words: string[];
  /** Whether the next command waits for it to end, as after `&&`. */
  isAwaited: boolean;
}

const REDIRECTION = /\d?>>?&\d|(?:\d|&)?>>?\s*[^\s;&|]+/;
const OPERATOR = /&&|\|\||[;&|\n]/;
const WORD = /(?:"(?:\\.|[^"\\])*"|'[^']*'|\$\([^)]*\)|\\.|[^\s;&|()"'\\>])+/;
const TOKEN = new RegExp(`${REDIRECTION.source}|(${OPERATOR.source})|(${WORD.source})`, 'g');
const ONLY_TIDIES_UP = /^(?:true|exit|echo|kill|rm|docker.* (?:down|stop))\b/;

const unquoted = (word: string): string =>
  word.replace(
    /"((?:\\.|[^"\\])*)"|'([^']*)'|\\(.)/g,
    (_whole, double, single, escaped) => double?.replace(/\\(["\\$`])/g, '$1') ?? single ?? escaped,
  );

/** Reads as much of `sh` as package scripts use. */
export function splitScript(script: string): ShellCommand[] {
  const commands: ShellCommand[] = [];
  let words: string[] = [];
  for (const [, operator, word] of script.matchAll(TOKEN)) {
    if (word !== undefined) words.push(unquoted(word));
    if (operator === undefined || words.length === 0) continue;
    commands.push({ words, isAwaited: operator !== '&' && operator !== '|' });
    words = [];
  }
  const all = words.length > 0 ? [...commands, { words, isAwaited: false }] : commands;
  // In `node server.js; docker compose down`, the server is not a step before the real work.
  const last = all.findLastIndex((command) => !ONLY_TIDIES_UP.test(command.words.join(' ')));
  return all.map((command, index) => (index >= last ? { ...command, isAwaited: false } : command));
}

export interface Arguments {
  /** The values that were given for any of these options. An option without a value gives `''`. */
  option(...names: string[]): string[];
  operands: string[];
}

/**
 * Parts options from operands. `valued` lists the options that take the next word. The options end at `--`,
 * or once there are `limit` operands.
 */
export function readArguments(words: string[], valued = '', limit = Infinity): Arguments {
  const options: [string, string][] = [];
  const operands: string[] = [];
  const rest = [...words];
  while (rest.length > 0 && operands.length < limit) {
    const word = rest.shift() ?? '';
    if (word === '--') break;
    const [, name, value] = word.match(/^(-[^=]+)(?:=(.*))?$/s) ?? [];
    if (name === undefined) operands.push(word);
    else options.push([name, value ?? (valued.split(' ').includes(name) ? (rest.shift() ?? '') : '')]);
  }
  return {
    option: (...names) => options.filter(([name]) => names.includes(name)).map(([, value]) => value),
    operands: [...operands, ...rest],
  };
}
