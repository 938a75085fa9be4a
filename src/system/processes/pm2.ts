import { createConnection } from 'node:net';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isInside } from '../../shared/paths.ts';
import { signalAll } from '../exec.ts';
import { readText } from '../files.ts';
import { platform } from '../platform.ts';
import { isInCheckout } from './daemons.ts';
import { isAlive } from './table.ts';

const PATIENCE_MS = 5000;
/** Version 1 of pm2's framing, with two parts: the message and its id. */
const HEADER = 0x12;

function framed(text: string): Buffer {
  const length = Buffer.alloc(4);
  length.writeUInt32BE(Buffer.byteLength(text));
  return Buffer.concat([length, Buffer.from(text)]);
}

/** Through the daemon's socket, since the only `pm2` program may be one that the branch has brought. */
async function call(home: string, method: string, argument: unknown): Promise<unknown> {
  const socket = createConnection({ path: join(home, 'rpc.sock'), signal: AbortSignal.timeout(PATIENCE_MS) });
  const message = JSON.stringify({ type: 'call', method, args: [argument] });
  socket.write(Buffer.concat([Buffer.of(HEADER), framed(`j:${message}`), framed('s:wt-env')]));
  let reply = Buffer.alloc(0);
  for await (const chunk of socket) {
    reply = Buffer.concat([reply, chunk]);
    const end = reply.length < 5 ? Number.POSITIVE_INFINITY : 5 + reply.readUInt32BE(1);
    if (reply.length >= end) return JSON.parse(reply.toString('utf8', 5 + 'j:'.length, end)).args[0];
  }
  return undefined;
}

interface Pm2App {
  pid: number;
  pm_id: number;
  name: string;
  pm2_env: { pm_cwd: string };
}

const appsOf = async (home: string) => (await call(home, 'getMonitorData', {})) as Pm2App[];

/** The home that a daemon's title or environment names. */
function homeOf(daemon: string): string | undefined {
  const named = daemon.match(/God Daemon \((.*?)\)|\0PM2_HOME=([^\0]+)/);
  return named?.[1] ?? named?.[2];
}

/** pm2 starts a killed app again, so these are deleted from its list. `daemon` is its title and environment. */
export async function deleteFromPm2(daemon: string, pids: number[]): Promise<void> {
  const home = homeOf(daemon) ?? process.env.PM2_HOME ?? join(homedir(), '.pm2');
  const ours = (await appsOf(home)).filter(({ pid }) => pids.includes(pid));
  await Promise.all(ours.map((app) => call(home, 'deleteProcessId', app.pm_id)));
}

/** Stops the daemon of a home that is the worktree's own, with its apps. If it must stay, this gives the reason. */
export async function stopPm2(home: string, root: string): Promise<string | undefined> {
  const apps = await appsOf(home).catch(() => undefined);
  const isOthers = ({ pm2_env: { pm_cwd } }: Pm2App): boolean =>
    !isInside(root, pm_cwd) && isInCheckout(pm_cwd);
  for (const app of apps?.filter((one) => !isOthers(one)) ?? [])
    await call(home, 'deleteProcessId', app.pm_id);
  const others = apps?.find(isOthers);
  if (others) return `it also runs ${others.name} for ${others.pm2_env.pm_cwd}`;
  // The pid may be a stranger's by now, so the process itself must name this home.
  const pid = Number(readText(join(home, 'pm2.pid')));
  const description = pid > 0 ? (await platform.describe([pid])).get(pid) : undefined;
  if (!description?.startsWith('PM2 v') || homeOf(description) !== home)
    return apps && 'wt-env cannot see that process';
  signalAll([pid], 'SIGTERM');
  for (const deadline = Date.now() + PATIENCE_MS; isAlive(pid) && Date.now() < deadline; ) await sleep(15);
  return isAlive(pid) ? `pid ${pid} did not end` : undefined;
}
