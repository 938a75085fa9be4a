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

export interface Listing<T> {
  found: T[];
  /** The program that was refused or is missing, when `found` may therefore be incomplete. */
  without?: 'ps' | 'lsof' | 'netstat' | undefined;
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
  /** The IPv4 routes. */
  routes(): Promise<Subnet[]>;
  isZombie(pid: number): boolean;
}
