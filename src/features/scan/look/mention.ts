import type { Language } from './file-kinds.ts';

/** An address where it stands in a file. */
export interface Mention {
  language: Language;
  /** Empty for a bare `host:port`. */
  scheme: string;
  host: string;
  /** Its line, up to the address and after it. */
  left: string;
  right: string;
  /** The calls and keys that it is inside, innermost first. */
  brackets: string[];
}

/** The last command of a line of shell, or of scripts in JSON. */
export const lastCommand = (line: string): string => line.split(/&&|[;|]|\$\(|", *"/).at(-1) ?? '';

/** Such as `fetch(`. Empty outside any call. */
export const innermostCall = (brackets: string[]): string =>
  brackets.find((bracket) => bracket.endsWith('(')) ?? '';

const MESSAGE_CALL =
  /(?:^|\.)(?:log|info|warn(?:ing)?|error|debug|success|[ef]?print(?:ln|f)?!?|puts|write(?:line)?|echo)\($|(?:Error|Exception)\($|^(?:chalk|pc|colors|kleur|log)\.|^styleText/i;
/** Calls that compare an address, or stub it. */
const NO_CONNECTION =
  /(?:^|\.)(?:assert\w*!?|expect|should|to[A-Z](?!tring)\w+|includes|startsWith|replace(?:All)?|intercept|route|nock|waitForURL)\($/;
const DESCRIBES =
  /(?:placeholder|example|description|help|hint|usage|label)\w*["']?\s*[=:]\s*\{?["'`][^"'`]*$/i;
const BINDS =
  /listen|bind|serve\b|runserver|\baddr\b|--(?:host|inspect\S*|urls)[ =]|applicationUrl|\s-[bS] |\.run\(/i;
const COMMAND_IN_STRING = /\b(?:curl|wget|psql|pg_dump|mysql|mongosh|redis-cli|wait-on|xdg-open)\b/;

function isMessage({ language, left, right, brackets }: Mention): boolean {
  if (DESCRIBES.test(left)) return true;
  if (language === 'shell' || language === 'config') {
    const prints = /(?:^|[\s"@])(?:echo|printf|log\w*|info|warn|Write-Host) /.test(lastCommand(left));
    return prints && !/\||>(?!&)/.test(right);
  }
  const call = innermostCall(brackets);
  // In code an address starts its string. After a word, it is part of a sentence.
  const isText = language === 'javascript' || /["']/.test(left);
  const isInSentence = isText && /[\p{L}>][:,.]? +\(?$/u.test(left) && !COMMAND_IN_STRING.test(left);
  return isInSentence || (MESSAGE_CALL.test(call) && !/[<(]/.test(left.split(call).at(-1) ?? ''));
}

function isBindAddress({ scheme, host, left, right, brackets }: Mention): boolean {
  // 127.0.0.1:5432:5432 publishes a container's port.
  if (/^:\d/.test(right) || (host === '0.0.0.0' && scheme === '')) return true;
  // go-redis calls the server that it dials `Addr`.
  if (/redis/i.test(`${brackets[0]} ${left}`)) return false;
  const mayBind = scheme === '' || scheme === 'tcp' || /(?:--urls|applicationUrl)[^&|]*$/.test(left);
  return mayBind && BINDS.test(left) && !/--forward-to[ =]$/.test(left);
}

function isOnlyCompared({ left, brackets }: Mention): boolean {
  const call = innermostCall(brackets);
  // `new URL(request.url, 'http://localhost:3000')` only parses a path.
  return NO_CONNECTION.test(call) || /(?:[=!]=|\bURL\(req(?:uest)?\.url[^,]*,)\s*["'`]$/.test(left);
}

/** Whether some program may connect to the address. */
export const isFollowed = (mention: Mention): boolean =>
  !isMessage(mention) && !isBindAddress(mention) && !isOnlyCompared(mention);
