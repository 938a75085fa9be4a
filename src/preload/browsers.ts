import { basename } from 'node:path';
import type { Table } from '../features/redirect/table.ts';
import { ask } from './ask.ts';
import { DIALLED_VARIABLE } from './dial.ts';
import type { Ports } from './ports.ts';

const RULES = '--host-resolver-rules=';
/** Chromium needs a rule for each spelling of this machine. */
const HOSTS = ['localhost', '*.localhost', '127.0.0.1', '[::1]', '0.0.0.0'];

/** A browser cannot ask for a port at first use, so the ports of all other checkouts' apps are claimed before it starts. */
function tableForBrowser(ports: Ports): Table | undefined {
  if (ports.table()) ask({ use: 'neighbours' }, ports.worktree.root);
  return ports.table();
}

/** Throws unless all signs are that the tests take the worktree's port from a variable. */
export function refuseIfFixed(browser: string, ports: Ports): void {
  const table = tableForBrowser(ports);
  const moved = table ? ports.dialled(table) : [];
  if (!table || moved.length === 0) return;
  const isCypress = browser === 'Cypress';
  const basePort = Number(process.env.CYPRESS_BASE_URL?.match(/:(\d+)/)?.[1]);
  const literal = table.literals.find(({ port, usedBy }) => {
    const to = moved.find(([from]) => from === port)?.[1];
    // An app's own address, as in a list of allowed origins, is rarely one that its page dials.
    if (usedBy === 'app') return to && !(isCypress && to === basePort);
    return to && (usedBy === 'cypress') === isCypress;
  });
  const given = [...Object.values(process.env), ...process.argv].join(' ');
  const knowsPort = moved.some(([, to]) => new RegExp(`\\b${to}\\b`).test(given));
  if (!literal && knowsPort && (isCypress || !process.env[DIALLED_VARIABLE])) return;
  const cause = literal
    ? `${literal.file}:${literal.line} names port ${literal.port}`
    : 'the tests seem to use a fixed port';
  const wayOut = isCypress
    ? 'Use a URL relative to baseUrl, or take it from a variable'
    : 'Use Chromium, or take the URL from a variable such as PORT';
  throw new Error(
    `wt-env did not start ${browser}: it cannot be redirected, and ${cause}, which is the main checkout's. ${wayOut}; then run: wt-env up`,
  );
}

/** The arguments with which to start a program, if it is a browser that a test runner drives. It may refuse. */
export function browserArguments(file: string, args: string[], ports: Ports): string[] {
  const name = basename(file);
  const has = (pattern: RegExp): boolean => args.some((word) => pattern.test(word));
  const isDriven = has(/^--remote-debugging-(?:pipe|port)/);
  if (has(/^-juggler-pipe$/) || (/firefox/i.test(name) && (isDriven || has(/^--?headless$/))))
    refuseIfFixed('Firefox', ports);
  else if (has(/^--inspector-pipe$/)) refuseIfFixed('WebKit', ports);
  else if (/^(?:chrome|gecko|safari|msedge)driver$/.test(name) && has(/^--port/)) refuseIfFixed(name, ports);
  else if (name === 'Cypress' && has(/^--run-project$/)) refuseIfFixed(name, ports);
  else if (isDriven) {
    const table = tableForBrowser(ports);
    const rules = (table ? ports.dialled(table) : []).flatMap(([from, to]) =>
      HOSTS.map((host) => `MAP ${host}:${from} ${host.replace('*.', '')}:${to}`),
    );
    const own = args.filter((word) => word.startsWith(RULES));
    if (rules.length > 0)
      return [
        ...args.filter((word) => !own.includes(word)),
        RULES + [...rules, ...own.map((word) => word.slice(RULES.length).replace(/^"|"$/g, ''))].join(','),
      ];
  }
  return args;
}
