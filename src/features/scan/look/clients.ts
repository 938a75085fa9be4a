import type { LocalAddress } from '../facts.ts';
import { isTest } from './file-kinds.ts';
import { lastCommand, type Mention } from './mention.ts';

type Client = LocalAddress['usedBy'];

const CYPRESS = /(?:^|\/)cypress(?:\/|\.[^/]+$)|\.cy\.[jt]sx?$/;
const PLAYWRIGHT = /["'](?:@playwright\/[\w-]+|playwright(?:-core)?)["']|\bpage\.goto\(/;
/** Browsers and runtimes that the redirect does not reach. */
const NOT_REDIRECTED =
  /["'](?:puppeteer[\w-]*|selenium-webdriver|webdriverio|@wdio\/\w+|testcafe|k6(?:\/\w+)?|cloudflare:\w+)["']|\bDeno\./;
const NODE_FILE =
  /(?:^|\/)(?:scripts?|bin|tools|prisma|migrations|seeds?|\.?server|backend|\.storybook)\/|(?:^|[./])(?:server|setupProxy|gulpfile|knexfile|codegen)\.\w+$/;
/** An app's own `src/app.config.ts` is source, not a tool's config. */
const TOOL_CONFIG = /^(?!(?:.*\/)?(?:src|app|public)\/).*(?:\.conf(?:ig)?(?:\.\w+)?|rc|\.setup)\.[cm]?[jt]s$/;
const NODE_IMPORT =
  /(?:from|require\()\s*["'](?:node:[\w/]+|fs|https?|net|child_process|express|fastify|koa|@nestjs\/\w+|server-only)["']/;
const NODE_DATA = /(?:^|\/)(?:proxy\.conf(?:ig)?|nodemon|codegen|\.graphqlrc|\.?lighthouserc)\.\w+$/;

/** The keys and plugins through which a bundler's config hands a value to the page. */
const HANDED_OVER = /^(?:define|env|public|publicRuntimeConfig|extra):\{$|(?:Define|Environment)Plugin\($/;
/** A server writes these for the browser. */
const FOR_THE_BROWSER = /redirect|origin\b|origins|cors|callback|location|\b(?:href|src|action)=|<\w+[ >]/i;

const NATIVE_PROGRAM =
  /(?:^|[\s"'])(?:curl|wget|http|nc|open|open-cli|opener|xdg-open|stripe|inngest(?:-cli)?|ngrok|cloudflared|k6|hurl|ab|wrk|python3?|ruby|php|go|cargo|deno|docker)(?:@\S+)? /;
const PUBLIC_VARIABLE = /\b(?:VITE|NEXT_PUBLIC|REACT_APP|NUXT_PUBLIC|EXPO_PUBLIC|PUBLIC)_\w+=\S*$/;

/** Who follows an address in a line of package.json. Only scripts and the dev server's proxy do. */
function inManifest({ left, brackets }: Mention): Client | undefined {
  if (!brackets.includes('scripts:{') && !/"proxy"\s*:/.test(left) && !left.trim().match(/^"[^"]+": *".* /))
    return undefined;
  const command = lastCommand(left);
  if (/\bCYPRESS_\w+=\S*$|\bcypress (?:run|open)\b[^"']*$/.test(command)) return 'cypress';
  if (PUBLIC_VARIABLE.test(command)) return 'app';
  return NATIVE_PROGRAM.test(command) ? 'other' : 'node';
}

function inJavaScript(file: string, code: string, { left, brackets }: Mention): Client {
  if (NOT_REDIRECTED.test(code)) return 'other';
  if (/(?:^|\/)playwright[^/]*\.config\./.test(file) || PLAYWRIGHT.test(code)) return 'browser-test';
  if (isTest(file) || /(?:^|\/)(?:vitest|jest)\.[^/]+$/.test(file)) return 'node';
  const isConfig = TOOL_CONFIG.test(file);
  if (!isConfig && !NODE_FILE.test(file) && !NODE_IMPORT.test(code)) return 'app';
  const isHandedOver = isConfig && brackets.some((bracket) => HANDED_OVER.test(bracket));
  // A proxy's `changeOrigin` is no origin of a page.
  const around = `${brackets[0]} ${left}`.replace('changeOrigin', '');
  return isHandedOver || FOR_THE_BROWSER.test(around) ? 'app' : 'node';
}

/** Who connects to a server's address. `undefined`: nobody, or Cypress, whose `baseUrl` is overridden. */
export function clientOf(file: string, code: string, mention: Mention): Client | undefined {
  if (CYPRESS.test(file))
    return /\bbaseUrl["']?\s*:[^,]*$/.test(mention.left) && isCypressConfig(file) ? undefined : 'cypress';
  if (/(?:^|\/)package\.json$/.test(file)) return inManifest(mention);
  if (mention.language === 'javascript') return inJavaScript(file, code, mention);
  return NODE_DATA.test(file) || /\bwait-on /.test(lastCommand(mention.left)) ? 'node' : 'other';
}

const isCypressConfig = (file: string): boolean => /(?:^|\/)cypress\.(?:config\.\w+|json)$/.test(file);

/** No browser connects to a database. Prisma does so from a native engine, which the redirect does not reach. */
export const databaseClientOf = (code: string, { language }: Mention): Client =>
  language === 'javascript' && !/prisma/i.test(code) && !NOT_REDIRECTED.test(code) ? 'node' : 'other';
