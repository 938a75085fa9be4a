import type { Table } from '../features/redirect/table.ts';
import { isWithin } from '../shared/paths.ts';
import { refuseIfFixed } from './browsers.ts';
import type { Ports } from './ports.ts';
import { packageName } from './program.ts';

/**
 * Servers that must be told their port: they hand it to a native program or to their page, or stop to ask when a probe gives another.
 * By package, with the subcommand that serves, and the default port.
 */
const NEEDS_PORT_ARGUMENT: Record<string, [string, number?]> = {
  storybook: ['dev'],
  wrangler: ['dev', 8787],
  expo: ['start', 8081],
  'react-native': ['start', 8081],
  '@docusaurus/core': ['start', 3000],
  '@vue/cli-service': ['serve', 8080],
  gatsby: ['develop', 8000],
  webpack: ['serve'],
  'webpack-cli': ['serve'],
};

function movePortArgument(table: Table, ports: Ports): void {
  const { argv } = process;
  const [subcommand, usual] = NEEDS_PORT_ARGUMENT[packageName()] ?? [];
  if (!subcommand || !argv.slice(2, 4).includes(subcommand)) return;
  const position = argv.findIndex(
    (word, index) => /^--port=/.test(word) || /^(?:-p|--port)$/.test(argv[index - 1] ?? ''),
  );
  const stated = argv[position]?.replace(/\d+$/, (port) => String(ports.toListenOn(Number(port))));
  const app = ports.appHere(table, ({ program }) => packageName().includes(program));
  const unstated = app?.original ?? usual;
  if (stated) argv[position] = stated;
  else if (unstated)
    argv.splice(
      argv.includes('--') ? argv.indexOf('--') : argv.length,
      0,
      '--port',
      String(ports.toListenOn(unstated)),
    );
}

/** Turborepo's strict mode gives a task only the variables that turbo.json lists. */
function restoreValues({ values }: Table, ports: Ports): void {
  const { TURBO_HASH, npm_lifecycle_event: script = '' } = process.env;
  const mode = /test|e2e/.test(script) ? 'test' : 'development';
  const here = (TURBO_HASH ? values : []).filter(
    (value) =>
      value.mode === mode && (value.directory === '.' || isWithin(value.directory, ports.worktree.directory)),
  );
  for (const { name, value } of here.sort((a, b) => b.directory.length - a.directory.length))
    process.env[name] ??= value;
}

/** Node opens the debugger's port before it loads anything, so the port is opened again. */
function moveInspector(ports: Ports): void {
  const flag = [process.env.NODE_OPTIONS, ...process.execArgv]
    .join(' ')
    .match(/(?:^| )--inspect(-brk|-wait)?(?:=(?:(\S+):\d+)?\S*)?(?: |$)/);
  if (!flag || !require('node:worker_threads').isMainThread) return;
  const inspector: typeof import('node:inspector') = require('node:inspector');
  const [, waits, host] = flag;
  // One that waits for a debugger has it attached by now.
  if (waits && inspector.url()) return;
  const asked = process.debugPort;
  const port = ports.toListenOn(asked, false);
  if (port === asked) return;
  inspector.close();
  inspector.open(port, host, waits !== undefined);
}

function prepareCypress({ cypressUrls }: Table, ports: Ports): void {
  if (packageName() !== 'cypress' || !process.argv.some((word) => word === 'run' || word === 'open')) return;
  const move = (_whole: string, lead: string, port: string): string => lead + ports.toDial(Number(port));
  const moved = (text: string): string => text.replace(/(\/\/(?:localhost|127\.0\.0\.1):)(\d+)/g, move);
  const usual = cypressUrls[ports.worktree.directory];
  if (usual && !process.argv.some((word) => /^(?:-C|--config-file|-P|--project)/.test(word)))
    process.env.CYPRESS_BASE_URL ??= usual;
  process.argv = process.argv.map(moved);
  for (const [name, value = ''] of Object.entries(process.env))
    if (/^cypress_/i.test(name)) process.env[name] = moved(value);
  refuseIfFixed('Cypress', ports);
}

/**
 * Metro has one cache for every checkout, in the temporary directory, and its keys leave out the variables that
 * Babel has put into the code. Changing `TMPDIR` instead would also move the sockets of Watchman and adb.
 */
function moveMetroCache(root: string): void {
  if (!/^(?:expo|@expo\/cli|react-native|@react-native-community\/cli|metro)$/.test(packageName())) return;
  const folder = `${root}/node_modules/.cache/wt-env-tmp`;
  require('node:fs').mkdirSync(folder, { recursive: true });
  require('node:os').tmpdir = () => folder;
}

/** What must be right before the program's own code reads its arguments and variables. */
export function prepareProgram(ports: Ports): void {
  const table = ports.table();
  if (!table) return;
  restoreValues(table, ports);
  movePortArgument(table, ports);
  moveInspector(ports);
  prepareCypress(table, ports);
  moveMetroCache(ports.worktree.root);
}
