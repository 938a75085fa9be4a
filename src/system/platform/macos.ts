import { basename } from 'node:path';
import { addressNumber } from '../../shared/subnet.ts';
import { cleanEnvironment, exec } from '../exec.ts';
import type {
  Endpoint,
  Listener,
  Listing,
  NamedProcess,
  Platform,
  ProcessInfo,
  TcpSocket,
  UnixConnection,
} from './types.ts';

/** A system program's output, or `undefined` when it is missing or refused, as `ps` is in agents' sandboxes. */
async function ask(program: 'ps' | 'lsof' | 'netstat', args: string[]): Promise<string | undefined> {
  // A hook's PATH may lack the folders of these programs, and `ps` prints dates in the user's language.
  const env = {
    ...cleanEnvironment(),
    PATH: `${process.env.PATH || '/usr/bin'}:/bin:/usr/sbin`,
    LC_ALL: 'C',
    TZ: 'UTC',
  };
  const result = await exec(program, args, { env }).catch(() => undefined);
  // They also exit with 1, silently, when nothing matches.
  return result && (result.stdout || (result.status <= 1 && !result.stderr)) ? result.stdout : undefined;
}

interface OpenFiles extends ProcessInfo {
  names: string[];
}

/** `lsof` shows only this user's processes, and in a sandbox only those inside it. */
async function lsof(...selection: string[]): Promise<OpenFiles[] | undefined> {
  const output = await ask('lsof', ['-nPw', '+c0', '-FpRgcn', '-a', ...selection]);
  return output
    ?.split(/^(?=p)/m)
    .filter(Boolean)
    .map((record) => {
      const field = (letter: string): string[] =>
        record.split('\n').flatMap((line) => (line.startsWith(letter) ? [unescaped(line.slice(1))] : []));
      return {
        pid: Number(field('p')),
        parent: Number(field('R')),
        group: Number(field('g')),
        name: field('c').join(),
        names: field('n'),
      };
    });
}

/** `lsof` prints each byte outside ASCII as `\xNN`. */
const unescaped = (text: string): string =>
  text.replace(/(?:\\x\w\w)+/g, (bytes) => Buffer.from(bytes.replaceAll('\\x', ''), 'hex').toString());

/** `comm` is a process's first argument: a path, `-zsh`, `(node)`, or a title such as `ssh: /path [mux]`. */
function programName(comm: string): string {
  if (/^\.*\/|^\S+$/.test(comm)) return basename(comm).replace(/^-|^\((.*)\)$/, '$1');
  return comm.replace(/: .*/, '');
}

async function psProcesses(): Promise<ProcessInfo[] | undefined> {
  const output = await ask('ps', ['-axww', '-o', 'pid=,ppid=,pgid=,state=,tty=,lstart=,comm=']);
  if (!output) return undefined;
  const rows = output.matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z ]\S* +(\S+) +(.*? \d{4}) +(.*)$/gm);
  return [...rows].map(([, pid, parent, group, terminal = '', started, comm = '']) => ({
    pid: Number(pid),
    parent: Number(parent),
    group: Number(group),
    name: programName(comm.trimEnd()),
    startedMs: Date.parse(`${started} UTC`),
    hasTerminal: !terminal.startsWith('?'),
  }));
}

/** Recent releases of macOS add the holder, as `name:pid` after four counters. */
async function netstatListeners(): Promise<Listener[] | undefined> {
  const output = await ask('netstat', ['-anv', '-p', 'tcp']);
  if (!output) return undefined;
  const rows = output.matchAll(
    /^tcp(\d+) +\d+ +\d+ +(\S+)\.(\d+) +\S+ +LISTEN(?:(?: +\d+){4} +(\S.*?):(\d+) )?/gm,
  );
  return [...rows].map(([, family, address = '', port, name, pid]) => ({
    address: address.replace('*', family === '4' ? '0.0.0.0' : '::'),
    port: Number(port),
    process: name ? { pid: Number(pid), name } : undefined,
  }));
}

function endpointOf(text: string): Endpoint {
  const address = text.replace(/^\[(?:::ffff:(?=.*\.))?|\]?:\d+$/g, '').replace('*', '0.0.0.0');
  return { address, port: Number(text.match(/\d+$/)) };
}

async function lsofListeners(candidates: NamedProcess[]): Promise<Listener[] | undefined> {
  return (await lsof('-iTCP', '-sTCP:LISTEN'))?.flatMap(({ pid, name, names }) =>
    names.map((socket) => ({
      ...endpointOf(socket),
      process: candidates.find((candidate) => candidate.pid === pid) ?? { pid, name },
    })),
  );
}

async function tcpSockets(): Promise<Listing<TcpSocket>> {
  const holders = await lsof('-iTCP', '-sTCP:LISTEN,ESTABLISHED');
  const sockets = new Map<string, TcpSocket>();
  for (const { pid, names } of holders ?? []) {
    for (const name of new Set(names)) {
      const [local = '', remote] = name.split('->');
      if (!sockets.get(name)?.pids.push(pid))
        sockets.set(name, {
          local: endpointOf(local),
          remote: remote ? endpointOf(remote) : undefined,
          pids: [pid],
        });
    }
  }
  return { found: [...sockets.values()], without: holders ? undefined : 'lsof' };
}

/** A socket's device is its address in the kernel. A server's end is named by its path, a client's `->ADDRESS`. */
async function unixConnections(isWanted: (path: string) => boolean): Promise<Listing<UnixConnection>> {
  const output = await ask('lsof', ['-nPw', '-Fpdn', '-U']);
  const ends = new Map<string, UnixConnection>();
  for (const record of output?.split(/^(?=p)/m) ?? []) {
    const pid = Number(record.match(/\d+/));
    for (const [, device = '', name = ''] of record.matchAll(/^d(.*)\nn(.*)/gm)) {
      const isClient = name.startsWith('->');
      const id = isClient ? name.slice(2) : device;
      const connection = ends.get(id) ?? { id, path: '', clients: [], servers: [] };
      ends.set(id, connection);
      connection[isClient ? 'clients' : 'servers'].push(pid);
      if (!isClient) connection.path = unescaped(name);
    }
  }
  const found = [...ends.values()].filter(
    ({ path, clients }) => path && clients.length > 0 && isWanted(path),
  );
  return { found, without: output === undefined ? 'lsof' : undefined };
}

export const macos: Platform = {
  async processes() {
    const found = await psProcesses();
    return found ? { found } : { found: (await lsof('-d', 'cwd')) ?? [], without: 'ps' };
  },
  async describe(pids) {
    if (pids.length === 0) return new Map();
    const output = await ask('ps', ['-Eww', '-o', 'pid=,command=', '-p', pids.join(',')]);
    if (output !== undefined)
      return new Map(
        [...output.matchAll(/^ *(\d+) (.*)$/gm)].map(([, pid, text = '']) => [Number(pid), text]),
      );
    // The paths of its sockets still tell Lima's ssh from a tunnel.
    const sockets = await lsof('-U', '-p', pids.join(','));
    return new Map(sockets?.map(({ pid, names }) => [pid, names.join(' ')]));
  },
  async openPaths(pids, descriptor) {
    const found =
      pids.length > 0 ? await lsof('-d', String(descriptor).replace('exe', 'txt'), '-p', pids.join(',')) : [];
    // `txt` lists the program first, then its libraries.
    return new Map(found?.flatMap(({ pid, names }) => names.slice(0, 1).map((path) => [pid, path] as const)));
  },
  // netstat has every user's sockets; lsof is slow, and has only this user's, but always names the holder.
  async listeners(candidates) {
    const all = await netstatListeners();
    if (all && candidates.length === 0) return { found: all };
    const own = await lsofListeners(candidates);
    if (!all) return { found: own ?? [], without: 'netstat' };
    const found = all.map((listener) => {
      const isSame = ({ port, address }: Listener): boolean =>
        port === listener.port && address === listener.address.replace(/^::$/, '0.0.0.0');
      return { ...listener, process: own?.find(isSame)?.process ?? listener.process };
    });
    return { found, without: own ? undefined : 'lsof' };
  },
  tcpSockets,
  unixConnections,
  async openFiles(pids) {
    const found = pids.length > 0 ? await lsof('-d', '^cwd,^txt', '-p', pids.join(',')) : [];
    return new Map(found?.map(({ pid, names }) => [pid, names.filter((name) => name.startsWith('/'))]));
  },
  async cpuTimes(pids) {
    const output = pids.length > 0 ? await ask('ps', ['-o', 'pid=,time=', '-p', pids.join(',')]) : '';
    const secondsIn = (time = ''): number =>
      time.split(':').reduce((sum, part) => sum * 60 + Number(part), 0);
    const rows = [...(output ?? '').matchAll(/^ *(\d+) +([\d:.]+)$/gm)];
    return new Map(rows.map(([, pid, time]) => [Number(pid), secondsIn(time) * 1000]));
  },
  // netstat leaves out trailing zeros, and the prefix length where the digits imply it: `10.8/16`, `192.168.1`.
  async routes() {
    const output = (await ask('netstat', ['-rn', '-f', 'inet'])) ?? '';
    return [...output.matchAll(/^(\d+(?:\.\d+){0,3})(?:\/(\d+))?\s/gm)].map(([, address = '', prefix]) => {
      const parts = address.split('.').length;
      return {
        first: addressNumber(address) * 256 ** (4 - parts),
        size: 2 ** (32 - Number(prefix ?? parts * 8)),
      };
    });
  },
  // launchd reaps at once.
  isZombie: () => false,
};
