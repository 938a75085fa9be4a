/** A port that JavaScript code fixes, or gives as the default of `variable`. */
export interface PortValue {
  port: number;
  variable?: string;
}

const DEFAULTED =
  /\b([A-Z][A-Z\d_]*)\b[^\n;?|]{0,30}?\s*(?:\|\||\?\?)(?:[^\n;?|]{1,60}(?:\|\||\?\?))*\s*["'`]?(\d{2,5})\b/;
/** process.env.PORT ? Number(process.env.PORT) : 4000 */
const CONDITIONAL = /\benv\.([A-Z][A-Z\d_]*)\s*\?[^:?]*\1[^:?]*:\s*(\d{2,5})$/;
const LITERAL = /^(?:(?:Number|parseInt)\()?["'`]?(\d{2,5})["'`]?(?:, ?10)?\)?(?: as \w+)?$/;
/** A name, perhaps as the default of something else. */
const NAME = /^(?:(.*\S)\s*(?:\|\||\?\?)\s*|Number\(|\+)?(\w+)\)?$/s;
const DECLARATION = /(?:\b(const|let|var)|[{,])\s+(\w+)\s*(?::\s*\w+\s*)?=(?![=>])/g;
const MOST_STEPS = 4;

/** The expression that starts at a position: up to a comma, semicolon or line end outside its brackets. */
export function expressionAt(code: string, position: number): string {
  const text = code.slice(position, position + 400).trimStart();
  let depth = 0;
  for (const { 0: sign, index } of text.matchAll(/[()[\]{},;]|\n(?<![|?] *\n)(?!\s*[|?:])/g)) {
    if ('([{'.includes(sign)) depth++;
    else if (')]}'.includes(sign) ? --depth < 0 : depth === 0) return text.slice(0, index).trim();
  }
  return text.trim();
}

/** Reads `4000`, `process.env.API_PORT || 4000`, or a name that `code` gives such a value. */
export function portReader(code: string): (expression: string) => PortValue | undefined {
  let declarations: Map<string | undefined, RegExpExecArray> | undefined;
  const read = (expression: string, steps = 0): PortValue | undefined => {
    const [, variable, fallback] = expression.match(DEFAULTED) ?? expression.match(CONDITIONAL) ?? [];
    const port = Number(fallback ?? expression.match(LITERAL)?.[1]);
    if (port) return port > 65535 ? undefined : { port, ...(variable && { variable }) };

    const [, given, name] = expression.match(NAME) ?? [];
    if (name === undefined || steps === MOST_STEPS) return undefined;
    declarations ??= new Map([...code.matchAll(DECLARATION)].reverse().map((match) => [match[2], match]));
    const declared = declarations.get(name);
    if (!declared) return undefined;
    const start = declared.index + declared[0].length;
    const value = read(expressionAt(code, start), steps + 1);
    // const { PORT = 4000 } = process.env
    const isFromEnvironment =
      !declared[1] && /^[^{}]*\}\s*=\s*(?:\w+\.)?env\b/.test(code.slice(start, start + 300));
    const overriding = isFromEnvironment ? name : given?.match(/\benv\W+([A-Z][A-Z\d_]*)/)?.[1];
    return value && overriding ? { ...value, variable: overriding } : value;
  };
  return (expression) => read(expression.trim());
}
