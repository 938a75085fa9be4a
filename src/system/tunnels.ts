import { listListeners } from './listeners.ts';
import { describeProcesses, listProcesses } from './process-table.ts';

// Linux cuts process names at 15 characters.
const TUNNEL_PROGRAM =
  /^(ssh|sshd|sshd-session|autossh|kubectl|oc|k9s|kubefwd|cloud[-_]sql[-_]proxy|alloydb-auth-pr.*|cloudflared|session-manager.*|fly|flyctl|tsh|pscale|boundary|stunnel\d?)$/;

// Lima and Colima publish local containers' ports through ssh.
const LOCAL_VM_FORWARD = /lima\/\S*ssh\.sock/;

/** The loopback ports that lead to another machine, each with the program that holds it. */
export async function findTunnels(): Promise<Map<number, string>> {
  const named = (await listProcesses()).filter(({ name }) => TUNNEL_PROGRAM.test(name));
  if (named.length === 0) return new Map();
  const descriptions = await describeProcesses(named.map(({ pid }) => pid));
  const tunnels = named.filter(({ pid }) => !LOCAL_VM_FORWARD.test(descriptions.get(pid) ?? ''));
  const listeners = await listListeners(tunnels);
  return new Map(listeners.flatMap(({ port, process }) => (process ? [[port, process.name] as const] : [])));
}
