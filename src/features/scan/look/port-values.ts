/** A port that JavaScript code fixes, or gives as the default of `variable`. */
export interface PortValue {
  port: number;
  variable?: string;
}

const DEFAULTED =
  /\b([A-Z][A-Z\d_]*)\b[^\n;?|]{0,30}?\s*(?:\|\||\?\?)(?:[^\n;?|]{1,60}(?:\|\||\?\?))*\s*["'`]?(\d{2,5})\b/;
const LITERAL = /^(?:[\w.]+\()?["'`]?(\d{2,5})["'`]?(?:, ?10)?\)?(?: as \w+)?$/;
const MOST_STEPS = 4;

/** The expression that starts the text: up to a comma, semicolon or line end outside its brackets. */
export function firstExpression(text: string): string {
  const start = text.trimStart().slice(0, 300);
  let depth = 0;
  for (const { 0: sign, index } of start.matchAll(/[()[\]{},;]|(?<![|?]\s*)\n(?!\s*[|?])/g)) {
    if ('([{'.includes(sign)) depth++;
    else if (')]}'.includes(sign) ? --depth < 0 : depth === 0) return start.slice(0, index).trim();
  }
  return start.trim();
}

/** Reads `4000`, `process.env.API_PORT || 4000`, or a name that `code` gives such a value. */
export function portValue(expression: string, code: string, steps = 0): PortValue | undefined {
  const [, variable, fallback] = expression.match(DEFAULTED) ?? [];
  const port = Number(fallback ?? expression.match(LITERAL)?.[1]);
  if (port) return port > 65535 ? undefined : { port, ...(variable && { variable }) };
  if (steps === MOST_STEPS) return undefined;

  const [, given, name] = expression.match(/^(?:(.*\S)\s*(?:\|\||\?\?)\s*|Number\(|\+)?(\w+)\)?$/s) ?? [];
  const declared =
    name && new RegExp(`(?:\\b(const|let|var)|[{,])\\s+${name}\\s*(?::\\s*\\w+\\s*)?=(?![=>])`).exec(code);
  if (!declared) return undefined;
  const rest = code.slice(declared.index + declared[0].length);
  const value = portValue(firstExpression(rest), code, steps + 1);
  // `const { PORT = 4000 } = process.env`
  const isFromEnvironment = !declared[1] && /^[^{}]{0,300}\}\s*=\s*(?:\w+\.)?env\b/.test(rest);
  const overriding = isFromEnvironment ? name : given?.match(/\benv\W+([A-Z][A-Z\d_]*)/)?.[1];
  return value && overriding ? { ...value, variable: overriding } : value;
}
