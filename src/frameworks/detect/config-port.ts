import type { App } from '../framework.ts';
import { codeOf, statedPort } from './fixed-port.ts';

/** The text of `key: { … }`, without the objects inside it. `outer.key` is the first `key` after `outer`. */
function objectAt(whole: string, path: string): string {
  const [key, outer] = path.split('.').reverse();
  const code = outer ? (whole.split(`"${outer}"`)[1] ?? '') : whole;
  const start = code.search(new RegExp(String.raw`\b${key}["']?\s*:\s*\{`));
  let [text, depth] = ['', 0];
  for (const character of start === -1 ? '' : code.slice(code.indexOf('{', start))) {
    if (character === '{') depth++;
    else if (character === '}' && --depth === 0) break;
    else if (depth === 1 && character !== '}') text += character;
  }
  return text;
}

/** What `port` is set to in the object `key`. A constant of the same file is looked up. */
function portExpression(code: string, key: string): string | undefined {
  const [found, value = 'port'] =
    objectAt(code, key).match(/(?:^|,)\s*["']?port["']?\s*(?::\s*((?:\([^)]*\)|[^,\n])+)|(?=,|$))/) ?? [];
  if (found === undefined) return undefined;
  return value.replace(
    /(?<![\w.])[A-Za-z_]\w*/g,
    (name) => code.match(new RegExp(String.raw`\b(?:const|let|var) ${name}\b[^=\n]*=([^;\n]+)`))?.[1] ?? name,
  );
}

// The 10 of `parseInt(text, 10)` is no port.
const numberIn = (expression = ''): string | undefined => expression.match(/\b(?!10\b)\d{2,5}\b/)?.[0];

/** What a dev server's config file says about its ports. `key` is the object that has the server's own. */
export function findPortInConfig(source: string, key: string): Partial<App> {
  const code = codeOf(source);
  const otherPorts = ['hmr', 'preview'].flatMap((label) => {
    const port = label === key ? undefined : numberIn(portExpression(code, label));
    return port ? [{ label, port: Number(port) }] : [];
  });
  const isStrict = /\bstrictPort["']?\s*:\s*true/.test(objectAt(code, key));
  // The plugins that make a certificate count only as list items, and so not under a condition.
  const isHttps =
    /\bhttps\s*:\s*(?:true|,)/.test(`${objectAt(code, key)},`) || /[[,]\s*(?:basicSsl|mkcert)\(/.test(code);
  const common = { otherPorts, ...(isHttps && { isHttps }), ...(isStrict && { drifts: false }) };
  const expression = portExpression(code, key);
  if (expression === undefined) return common;
  const port = numberIn(expression);
  const portVariable = expression.match(/\benv(?:\.|\[["'])((?:[A-Z]+_)*PORT)\b/i)?.[1];
  const readsPort = /\bloadEnv\b|dotenv/.test(code) ? 'file' : 'environment';
  return {
    ...common,
    ...(portVariable && { portVariable, readsPort }),
    ...(port ? statedPort(port) : !portVariable && { portIs: 'unknown' }),
  };
}
