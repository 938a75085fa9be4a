import { identifier } from './connection.ts';

const NAME = /`(?:[^`]|``)+`|"(?:[^"\\]|"")+"(?=\s*\.)|[\w$\u0080-\uffff]+/.source;
const QUALIFIED = new RegExp(`(${NAME})(?:(\\s*\\.\\s*)(${NAME}|"[^"]+"))?`).source;
const TEXT = /'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"/.source;
const COMMENT = /--\s[^\n]*|#[^\n]*|\/\*(?!M?!).*?\*\//.source;
const TOKEN = new RegExp(`${COMMENT}|${QUALIFIED}|(${TEXT})`, 'gs');

const BEFORE_AN_OBJECT = /^(from|join|into|update|table|exists|call|references|truncate)$/i;
const RUNS_TEXT = /\b(prepare|execute\s+immediate)\b/i;

const unquote = (name: string): string =>
  /^[`"]/.test(name) ? name.slice(1, -1).replaceAll(name.charAt(0).repeat(2), name.charAt(0)) : name;

export interface Move {
  from: string;
  to: string;
  /** The lower-case names of everything in `from`. They tell `shop.orders` from a column of an alias `shop`. */
  objects: Set<string>;
  /** Whether the server takes `Shop` and `shop` for one database. */
  ignoresCase: boolean;
}

/** Points a definition's references to one database at another. Strings change only where they are run as SQL. */
export function retarget(definition: string, move: Move): string {
  const fold = (name: string): string => (move.ignoresCase ? name.toLowerCase() : name);
  const runsText = RUNS_TEXT.test(definition);
  let previous = '';
  return definition.replace(TOKEN, (token, first?: string, dot?: string, second?: string, text?: string) => {
    const isExpected = BEFORE_AN_OBJECT.test(previous);
    previous = first && !dot ? first : '';
    if (text && runsText) return text.charAt(0) + retargetText(text.slice(1), move);
    if (!first || !second || fold(unquote(first)) !== fold(move.from)) return token;
    const isObject = isExpected || move.objects.has(unquote(second).toLowerCase());
    return isObject ? identifier(move.to) + dot + second : token;
  });
}

/** A piece of a statement may end at the dot, as in `CONCAT('DELETE FROM shop.', name)`. */
function retargetText(text: string, { from, to }: Move): string {
  const qualifier = new RegExp(`(?<![\\w$.@])(${NAME})(?=\\.)`, 'g');
  return text.replace(qualifier, (name) => (unquote(name) === from ? identifier(to) : name));
}
