import type { FixedListen } from '../facts.ts';
import { expressionAt, portReader } from './port-values.ts';
import { lineCounter } from './source-text.ts';

/** The `port` among the options of `listen({ … })` or `serve({ … })`. */
function portOption(options: string): string {
  const found = /[{,]\s*port\s*(?:(:)|[,}])/.exec(options);
  if (!found) return '';
  return found[1] ? expressionAt(options, found.index + found[0].length) : 'port';
}

/** The fixed ports on which a JavaScript file listens. */
export function findListens(code: string, file: string): FixedListen[] {
  // In a Cloudflare Worker, the number only routes requests inside the runtime.
  if (/from ["']cloudflare:/.test(code)) return [];
  const [lineOf, readPort] = [lineCounter(code), portReader(code)];
  return [...code.matchAll(/\.listen\(|\bserve\(/g)].flatMap(({ 0: call, index }) => {
    const argument = expressionAt(code, index + call.length);
    const value = readPort(argument.startsWith('{') ? portOption(argument) : argument);
    return value ? { file, line: lineOf(index), ...value } : [];
  });
}
