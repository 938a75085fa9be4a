import { createConnection } from 'node:net';
import { homedir } from 'node:os';
import { join } from 'node:path';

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

/** pm2 starts a killed app again, so these are deleted from its list. `daemon` is its title and environment. */
export async function deleteFromPm2(daemon: string, pids: number[]): Promise<void> {
  const named = daemon.match(/God Daemon \((.*?)\)|\0PM2_HOME=([^\0]+)/);
  const home = named?.[1] ?? named?.[2] ?? process.env.PM2_HOME ?? join(homedir(), '.pm2');
  const apps = (await call(home, 'getMonitorData', {})) as { pid: number; pm_id: number }[];
  const ours = apps.filter(({ pid }) => pids.includes(pid));
  await Promise.all(ours.map((app) => call(home, 'deleteProcessId', app.pm_id)));
}
