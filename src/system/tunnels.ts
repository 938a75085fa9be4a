import type { Listener, NamedProcess } from './platform/types.ts';
import { platform } from './platform.ts';
import { commandIn } from './processes/table.ts';

// Linux cuts process names at 15 characters, and a title may follow the name.
const TUNNEL_PROGRAM =
  /^(ssh|sshd|sshd-session|autossh|kubectl|oc|k9s|kubefwd|cloud[-_]sql[-_]proxy|alloydb-auth-pr.*|cloudflared|session-manager.*|fly|flyctl|tsh|pscale|boundary|stunnel\d?)(:|$)/;

// Lima, and Colima on top of it, publish local containers' ports through ssh.
const LOCAL_VM_FORWARD = /[._/]lima\/(?:[^./\s][^/\s]*\/)+ssh\.sock/;

export interface Tunnels {
  /** The loopback ports that lead to another machine, each with the program that holds it. */
  tunnels: Map<number, string>;
  /** The program that is refused or missing, for a port that could be a tunnel's for all that can be seen. */
  unverified(port: number): string | undefined;
}

const isTunnelProgram = ({ name }: NamedProcess): boolean => TUNNEL_PROGRAM.test(name);

/** As in `-L 5432:db:5432`, `port-forward db 5432:5432` and `--port 5432`. */
const forwards = (command: string, port: number): boolean =>
  new RegExp(`(?:[\\0 L]|localhost:|127\\.0\\.0\\.1:)${port}:|(?:port[\\0 =]|=tcp:)${port}\\b`).test(command);

export async function lookForTunnels(): Promise<Tunnels> {
  const table = await platform.processes();
  const suspects = table.found.filter(isTunnelProgram);
  if (suspects.length === 0 && !table.without) return { tunnels: new Map(), unverified: () => undefined };
  const pids = suspects.map(({ pid }) => pid);
  const [descriptions, inspectable, listeners] = await Promise.all([
    platform.describe(pids),
    platform.openPaths(pids, 'cwd'),
    platform.listeners(table.without ? table.found : suspects),
  ]);
  const commandOf = (pid: number): string => commandIn(descriptions.get(pid) ?? '');
  // The sockets of another user's tunnel, such as `sudo ssh -L`, are closed to us, but its command line is not.
  const holderOf = ({ port, process }: Listener): NamedProcess | undefined =>
    process ?? suspects.find(({ pid }) => !inspectable.has(pid) && forwards(commandOf(pid), port));
  const tunnels = new Map<number, string>();
  for (const listener of listeners.found) {
    const holder = holderOf(listener);
    if (holder && isTunnelProgram(holder) && !LOCAL_VM_FORWARD.test(commandOf(holder.pid)))
      tunnels.set(listener.port, holder.name);
  }
  const unverified = (port: number): string | undefined => {
    const sockets = listeners.found.filter((listener) => listener.port === port);
    const isKnown = sockets.length > 0 ? sockets.every(holderOf) : listeners.without !== 'netstat';
    return isKnown ? undefined : (table.without ?? listeners.without);
  };
  return { tunnels, unverified };
}

export const findTunnels = async (): Promise<Map<number, string>> => (await lookForTunnels()).tunnels;
