import type { FixedListen } from '../facts.ts';
import { firstExpression, portValue } from './port-values.ts';
import { lineCounter } from './source-text.ts';

/** The `port` among the options of `listen({ … })` or `serve({ … })`. */
function portOption(options: string): string {
  const found = /[{,]\s*port\s*(?:(:)|[,}])/.exec(options);
  if (!found) return '';
  return found[1] ? firstExpression(options.slice(found.index + found[0].length)) : 'port';
}

/** The fixed ports on which a JavaScript file listens. */
export function findListens(code: string, file: string, most: number): FixedListen[] {
  // In a Cloudflare Worker, the number only routes requests inside the runtime.
  if (/from ["']cloudflare:/.test(code)) return [];
  const lineOf = lineCounter(code);
  return [...code.matchAll(/\.listen\(|\bserve\(/g)].slice(0, most).flatMap(({ 0: call, index }) => {
    const argument = firstExpression(code.slice(index + call.length));
    const value = portValue(argument.startsWith('{') ? portOption(argument) : argument, code);
    return value ? { file, line: lineOf(index), ...value } : [];
  });
}
