import { isLocalHost } from '../../../shared/local-host.ts';
import { ENGINES } from '../../databases/engines.ts';
import { expressionAt, portReader } from './port-values.ts';
import { lineCounter, openBrackets } from './source-text.ts';

/** A `port` option, or the first argument of `new Redis(6380)`. */
const PORT = /\bport["']?\s*(?:=>|:|=(?!=))|Redis\((?=\d)/gi;
const IS_CLIENT = /redis|valkey/i;
/** These calls and keys are Redis's only in a file that names a client library. */
const MAY_BE_CLIENT = /^(?:connection:\{|(?:Queue\w*|Worker|FlowProducer|createClient)\()$/;
const OPTIONS_CONSTANT = /\b(\w*redis\w*|connection)(?:: \w+)? = \{[^{}]*$/i;
const NAMES_LIBRARY = /["'](?:bullmq|ioredis|redis)["']|\bnew Queue\(/;
const REACH = 300;

/** The literal value of an option beside a position, or beside the `socket` options that it is in. */
export function optionAround(code: string, position: number, key: string): string | undefined {
  const pieces = (text: string): string[] => text.replace(/\([^()]*\)/g, '').split(/[(){}]/);
  const left = code.slice(Math.max(0, position - REACH), position);
  const depth = /\bsocket: \{[^{}]*$/.test(left) ? 2 : 1;
  const before = pieces(left).slice(-depth);
  const after = pieces(code.slice(position, position + REACH)).slice(0, depth);
  return `${before}${after}`.match(
    new RegExp(String.raw`\b${key}["']?\s*(?:=>|[:=])\s*["']([^"'\n]+)["']`),
  )?.[1];
}

/** The ports other than the default at which code sets up a client of a local Redis, as in `{ port: 6380 }`. */
export function findRedisOptions(code: string): { line: number; port: number }[] {
  const namesLibrary = NAMES_LIBRARY.test(code);
  if (!namesLibrary && !IS_CLIENT.test(code)) return [];
  const [lineOf, readPort] = [lineCounter(code), portReader(code)];
  return [...code.matchAll(PORT)].flatMap(({ 0: lead, index }) => {
    const start = index + lead.length;
    const port = readPort(expressionAt(code, start))?.port;
    if (!port || port === ENGINES.redis.port) return [];
    const constant = code.slice(Math.max(0, index - REACH), index).match(OPTIONS_CONSTANT)?.[1];
    const owners = constant ? [`${constant}:{`] : openBrackets(code, start).filter((name) => name.length > 1);
    const owner = owners.find((name) => name !== 'socket:{') ?? '';
    const isClient = IS_CLIENT.test(owner) || (namesLibrary && MAY_BE_CLIENT.test(owner));
    return isClient && isLocalHost(optionAround(code, start, 'host') ?? 'localhost')
      ? { line: lineOf(index), port }
      : [];
  });
}
