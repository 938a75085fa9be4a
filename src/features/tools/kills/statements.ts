// Enough of the shell's syntax to tell a command from an argument, a comment or a quoted text.

/** One pipeline, without the keywords that lead it. */
export interface Statement {
  text: string;
  offset: number;
  /** Those keywords, such as `if` and `then`. */
  keywords: string[];
  /** The words of each command in it, unquoted. Those in a `$(…)` count too. */
  commands: string[][];
}

const QUOTED = String.raw`'[^']*'|"(?:\\[^]|\$\([^()]*\)|\$(?!\([^()]*\))|[^"\\$])*"`;
const SUBSTITUTION = String.raw`\$\((?:[^()]|\([^()]*\))*\)|${'`[^`]*`'}`;
const WORD = String.raw`(?:${QUOTED}|${SUBSTITUTION}|\\[^]|[<>]&|&>|[^\s;&|()'"\\])+`;
const TOKEN = new RegExp(String.raw`#[^\n]*|\\\r?\n|&&|\|\||\|\s*|${WORD}|[;&()\n]`, 'g');
const ENDS_STATEMENT = /^(?:&&|\|\||[;&()\n])$/;
const KEYWORD = /^(?:if|then|elif|else|fi|while|until|do|done|[!{}])$/;

const unquoted = (word: string): string =>
  word.replace(new RegExp(QUOTED, 'g'), (part) => part.slice(1, -1).replaceAll('\\"', '"'));

const substitutionsIn = (word: string): string[] =>
  [...word.matchAll(new RegExp(`'[^']*'|${SUBSTITUTION}`, 'g'))]
    .filter(([part]) => !part.startsWith("'"))
    .map(([part]) => part.slice(part.startsWith('$') ? 2 : 1, -1));

export function statementsIn(script: string): Statement[] {
  const statements: Statement[] = [];
  let current: Statement | undefined;
  let command: string[] | undefined;
  for (const { 0: token, index } of script.matchAll(TOKEN)) {
    if (/^(?:#|\\\r?\n)/.test(token)) continue;
    if (ENDS_STATEMENT.test(token)) current = undefined;
    if (ENDS_STATEMENT.test(token) || token.startsWith('|')) {
      command = undefined;
      continue;
    }
    if (!current) {
      current = { text: '', offset: index, keywords: [], commands: [] };
      statements.push(current);
    }
    if (!command && KEYWORD.test(token)) {
      current.keywords.push(token);
      continue;
    }
    if (current.text === '') current.offset = index;
    if (!command) {
      command = [];
      current.commands.push(command);
    }
    command.push(unquoted(token));
    current.text = script.slice(current.offset, index + token.length);
    current.commands.push(
      ...substitutionsIn(token)
        .flatMap(statementsIn)
        .flatMap(({ commands }) => commands),
    );
  }
  return statements;
}

const LAUNCHER = /^(?:sudo|env|exec|command|nohup|time|xargs|npx|bunx|pnpx|cross-env|dotenv|dotenvx)$/;
const PACKAGE_MANAGER = /^(?:npm|pnpm|yarn|bun)$/;

/** A command from its program on: without assignments, and without launchers such as `npx` and `xargs`. */
export function withoutLaunchers(words: string[]): string[] {
  const [first = '', second = ''] = words;
  if (/^\w+=/.test(first)) return withoutLaunchers(words.slice(1));
  if (PACKAGE_MANAGER.test(first) && /^(?:exec|dlx|x)$/.test(second))
    return withoutLaunchers(['npx', ...words.slice(2)]);
  if (!LAUNCHER.test(first) || (first === 'command' && /^-v$/i.test(second))) return words;
  if (first.startsWith('dotenv') && words.includes('--'))
    return withoutLaunchers(words.slice(words.indexOf('--') + 1));
  const program = words.findIndex((word, index) => index > 0 && !/^(?:-|\d+$|\{\}$|%$)/.test(word));
  return program < 0 ? [] : withoutLaunchers(words.slice(program));
}

const blank = (text: string): string => text.replace(/[^\n]/g, ' ');
const HERE_DOCUMENT = /(<<-? ?['"]?(\w+)\b[^\n]*\n)([\s\S]*?^\t*\2\r?$)/gm;
const CASE_OF_ARGUMENT = /(?<=\bcase +"?\$\{?1\b[^\n]* in\b)[\s\S]*?\besac\b/g;
const CASE_ARM = /^[ \t]*([^\s#()][^\n()]*)\)[\s\S]*?(?:;;|(?=\besac$))/gm;
const FUNCTION =
  /^([ \t]*)(?:function +([\w:-]+)(?: *\(\))?|([\w:-]+) *\(\))\s*\{(?:[^\n]*\}[ \t]*\r?$|[\s\S]*?^\1\})/gm;

/**
 * A shell file with blanks in place of what does not run: here-documents, the arms of `case $1` for other
 * arguments, and functions that nothing calls. `argument` is `undefined` when it may be anything.
 */
export function runningPart(script: string, argument: string | undefined): string {
  const chooseArm = (arms: string): string => {
    const isFor = (labels: string): boolean =>
      labels.split('|').some((label) => label.includes('*') || unquoted(label.trim()) === argument);
    const chosen = [...arms.matchAll(CASE_ARM)].find(([, labels = '']) => isFor(labels))?.index;
    return arms.replace(CASE_ARM, (arm, _labels, offset) => (offset === chosen ? arm : blank(arm)));
  };
  const plain = script.replace(HERE_DOCUMENT, (_whole, start, _name, body) => start + blank(body));
  // With no argument, `${1:-start}` has its default.
  argument = argument === '' ? (plain.match(/\bcase +"?\$\{1:?-([\w-]+)/)?.[1] ?? '') : argument;
  let text = argument === undefined ? plain : plain.replace(CASE_OF_ARGUMENT, chooseArm);
  for (let before = ''; text !== before; ) {
    before = text;
    text = before.replace(FUNCTION, (whole, _indent, withKeyword, bare, offset) => {
      const name = withKeyword ?? bare;
      const rest = before.slice(0, offset) + before.slice(offset + whole.length);
      const isCalled = name === argument || rest.split(/[^\w:-]+/).includes(name);
      return isCalled ? whole : blank(whole);
    });
  }
  return text;
}
