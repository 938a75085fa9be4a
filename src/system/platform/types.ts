import type { Subnet } from '../../shared/subnet.ts';

export interface NamedProcess {
  pid: number;
  name: string;
}

export interface ProcessInfo extends NamedProcess {
  parent: number;
  group: number;
  /** Absent where it cannot be learnt. Only its difference from another process's start has a meaning. */
  startedMs?: number;
  hasTerminal?: boolean;
}

export interface Listener {
  port: number;
  /** Such as `127.0.0.1` or `::1`; `0.0.0.0` or `::` for every address. */
  address: string;
  /** Absent when the holder cannot be learnt, as for another user's socket. */
  process?: NamedProcess | undefined;
}

export interface Endpoint {
  address: string;
  port: number;
}

export interface TcpSocket {
  local: Endpoint;
  /** Absent for a listener. */
  remote?: Endpoint | undefined;
  pids: number[];
}

export interface UnixConnection {
  id: string;
  /** The socket file that the server listens on. */
  path: string;
  /** The processes at each end, as far as they are this user's. */
  clients: number[];
  servers: number[];
}

export interface Listing<T> {
  found: T[];
  /** The program that was refused or is missing, when `found` may therefore be incomplete. */
  without?: 'ps' | 'lsof' | 'netstat' | 'ss' | undefined;
}

/** What Linux and macOS tell in different ways. Nothing here throws: what cannot be learnt is left out. */
export interface Platform {
  /** Live processes, without zombies. Those that `isWanted` rejects may be left out. */
  processes(isWanted?: (pid: number) => boolean): Promise<Listing<ProcessInfo>>;
  /** Each process's command line, followed by its starting environment where that shows. */
  describe(pids: number[]): Promise<Map<number, string>>;
  /** The path of each process's working directory or program, or of the file that it has open under a number. */
  openPaths(pids: number[], descriptor: 'cwd' | 'exe' | number): Promise<Map<number, string>>;
  /** Every user's listening TCP sockets. Holders are looked for at least among `candidates`. */
  listeners(candidates: NamedProcess[]): Promise<Listing<Listener>>;
  /** The listening and the connected TCP sockets, at least this user's. Holders are looked for at least among `pids`. */
  tcpSockets(pids: number[]): Promise<Listing<TcpSocket>>;
  /** The connections that servers have accepted on the wanted socket files. */
  unixConnections(isWanted: (path: string) => boolean): Promise<Listing<UnixConnection>>;
  /** The paths of the files that each process has open. */
  openFiles(pids: number[]): Promise<Map<number, string[]>>;
  /** The milliseconds of processor time that each process has used. */
  cpuTimes(pids: number[]): Promise<Map<number, number>>;
  /** The IPv4 routes. */
  routes(): Promise<Subnet[]>;
  isZombie(pid: number): boolean;
}
