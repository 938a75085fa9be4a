import { isTest } from '../../../shared/path-kinds.ts';
import type { LocalAddress } from '../facts.ts';
import type { Language } from './file-kinds.ts';
import { innermostCall, lastCommand, type Mention } from './mention.ts';

type Client = LocalAddress['usedBy'];
/** Who connects to an address in one file. `undefined`: nobody. */
type ClientOf = (mention: Mention) => Client | undefined;

const CYPRESS = /(?:^|\/)cypress(?:\/|\.[^/]+$)|\.cy\.[jt]sx?$/;
const PLAYWRIGHT_CONFIG = /(?:^|\/)playwright[^/]*\.config\./;
const DRIVES_CHROMIUM = /["'](?:@playwright\/[\w-]+|(?:playwright|puppeteer)(?:-core)?)["']|\bpage\.goto\(/;
/** These start a browser that is no more redirected than the user's own. */
const WEB_DRIVER = /["'](?:selenium-webdriver|webdriverio|@wdio\/\w+|nightwatch|testcafe)["']/;
/** Runtimes that the redirect does not reach. */
const NOT_REDIRECTED = /["'](?:k6(?:\/\w+)?|cloudflare:\w+)["']/;

const SCRIPT =
  /^(?!(?:.*\/)?(?:src|app|public|static|assets)\/)(?:.*\/)?(?:scripts?|bin|tools|prisma|migrations|seeds?)\//;
/** An app's own `src/app.config.ts` is source, not a tool's config. */
const TOOL_CONFIG =
  /^(?!(?:.*\/)?(?:src|app|public)\/).*(?:\.conf(?:ig)?(?:\.\w+)?|rc|\.setup)\.[cm]?[jt]s$|(?:^|\/)(?:setupProxy|gulpfile|knexfile|codegen|\.storybook\/main)\.\w+$/;
const NODE_DATA = /(?:^|\/)(?:proxy\.conf(?:ig)?|nodemon|codegen|\.graphqlrc|\.?lighthouserc)\.\w+$/;
const SERVER_FILE = /(?:^|\/)(?:\.?server|backend)\/|(?:^|[./])server\.\w+$/;
const SERVER_CODE =
  /(?:from|require\()\s*["'](?:node:[\w/]+|fs|https?|net|child_process|express|fastify|koa|@nestjs\/\w+|server-only)["']|\b(?:Deno|Bun)\./;

/** The keys and plugins through which a bundler's config hands a value to the page. */
const HANDED_OVER = /^(?:define|env|public|publicRuntimeConfig|extra):\{$|(?:Define|Environment)Plugin\($/;
/** Settings and markup that only a browser acts on. */
const FOR_THE_BROWSER =
  /redirect|(?<!change)origins?\b|cors|callback|location|\b(?:href|src|action)=|<\w+[ >]/i;
const DIAL = String.raw`\b(?:fetch|axios(?:\.\w+)?|got|ky|https?\.(?:get|request)|connect|WebSocket|\w*[pP]roxy\w*)\(`;
const IS_DIAL = new RegExp(`${DIAL}$`);
/** A dial whose address is, or starts with, a constant. */
const DIALS_NAME = new RegExp(String.raw`${DIAL}\s*(?:\x60\$\{)?(\w+)`, 'g');

const NATIVE_PROGRAM =
  /(?:^|[\s"'])(?:curl|wget|http|nc|open|open-cli|opener|xdg-open|stripe|inngest(?:-cli)?|ngrok|cloudflared|k6|hurl|ab|wrk|python3?|ruby|php|go|cargo|docker)(?:@\S+)? /;
const PUBLIC_VARIABLE = /\b(?:VITE|NEXT_PUBLIC|REACT_APP|NUXT_PUBLIC|EXPO_PUBLIC|PUBLIC)_\w+=\S*$/;

/** In package.json, only scripts and the dev server's proxy connect. */
function inManifest(text: string): ClientOf {
  const scripts = text.match(/"scripts"\s*:\s*\{(?:"(?:\\.|[^"\\])*"|[^"}])*/)?.[0] ?? '';
  return ({ left }) => {
    const key = left.match(/"[^"]*"\s*:\s*"(?:\\.|[^"\\])*$/)?.[0] ?? '';
    if (key.startsWith('"proxy"')) return 'node';
    if (key === '' || !scripts.includes(key)) return undefined;
    const command = lastCommand(key);
    if (/\bCYPRESS_\w+=\S*$|\bcypress (?:run|open)\b[^"']*$/.test(command)) return 'cypress';
    if (PUBLIC_VARIABLE.test(command)) return 'app';
    return NATIVE_PROGRAM.test(command) ? 'other' : 'node';
  };
}

/** A script may hand the address to a program such as curl. */
const inNode = ({ left, brackets }: Mention): Client =>
  /^(?:\w+\.)?(?:exec|spawn)\w*\($/.test(innermostCall(brackets)) || /\b(?:curl|wget) /.test(left)
    ? 'other'
    : 'node';

function inJavaScript(file: string, code: string): ClientOf {
  if (NOT_REDIRECTED.test(code)) return () => 'other';
  if (WEB_DRIVER.test(code) || /(?:^|\/)(?:wdio|nightwatch)\./.test(file)) return () => 'app';
  if (PLAYWRIGHT_CONFIG.test(file) || DRIVES_CHROMIUM.test(code)) return () => 'browser-test';
  if (isTest(file) || /(?:^|\/)(?:vitest|jest)\.[^/]+$/.test(file)) return () => 'node';

  const isForBrowser = ({ left, brackets }: Mention): boolean =>
    FOR_THE_BROWSER.test(`${brackets[0]} ${left}`);
  if (TOOL_CONFIG.test(file))
    return (mention) =>
      isForBrowser(mention) || mention.brackets.some((bracket) => HANDED_OVER.test(bracket)) ? 'app' : 'node';
  if (SCRIPT.test(file) || code.startsWith('#!'))
    return (mention) => (isForBrowser(mention) ? 'app' : inNode(mention));
  if (!SERVER_FILE.test(file) && !SERVER_CODE.test(code)) return () => 'app';

  // A server may put an address in a link or a redirect, unless it plainly dials it.
  const dialled = new Set([...code.matchAll(DIALS_NAME)].map(([, name]) => name));
  return (mention) => {
    const constant = mention.left.match(/\b(?:const|let|var) (\w+)/)?.[1];
    const call = innermostCall(mention.brackets);
    return !isForBrowser(mention) && (IS_DIAL.test(call) || dialled.has(constant)) ? 'node' : 'app';
  };
}

const PYTHON_DIAL =
  /^(?:(?:requests|httpx|session|client)\.\w+|[\w.]*(?:urlopen|Client|ClientSession|connect))\($/;

/** The redirect reaches Python too, but not the browser or the programs that it starts. */
function inPython(file: string, code: string): ClientOf {
  if (/\b(?:selenium|playwright|splinter|subprocess|webbrowser)\b/.test(code)) return () => 'other';
  return ({ brackets }) => (isTest(file) || PYTHON_DIAL.test(innermostCall(brackets)) ? 'node' : 'other');
}

/** Tells who connects to each address in a file: to a server's, and to a database's. */
export function clientsIn(
  file: string,
  code: string,
  language: Language,
): { server: ClientOf; database: Client } {
  const isJavaScript = language === 'javascript';
  // No browser connects to a database. Prisma may do so from a native engine, which the redirect does not reach.
  const database = isJavaScript && !/prisma/i.test(code) && !NOT_REDIRECTED.test(code) ? 'node' : 'other';
  if (CYPRESS.test(file)) return { database, server: () => 'cypress' };
  if (/(?:^|\/)package\.json$/.test(file)) return { database, server: inManifest(code) };
  if (file.endsWith('.py')) return { database, server: inPython(file, code) };
  if (isJavaScript) return { database, server: inJavaScript(file, code) };
  return {
    database,
    server: ({ left }) => (NODE_DATA.test(file) || /\bwait-on /.test(lastCommand(left)) ? 'node' : 'other'),
  };
}
