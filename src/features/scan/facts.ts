import type { KeptSearch } from './look/search.ts';

/** A place in a tracked file. */
export interface Place {
  file: string;
  line: number;
}

/** A fixed port on which JavaScript code listens. */
export interface FixedListen extends Place {
  port: number;
  /** Set when the port is only the default of this variable. */
  variable?: string;
}

/** A URL or `host:port` on this machine, written out in a tracked file. */
export interface LocalAddress extends Place {
  port: number;
  /**
   * Who connects to it. `node`: a Node or Python process of the project, which the redirect covers. `browser-test`: the browser
   * of a test runner other than Cypress. `cypress`: Cypress. `app`: the app's source, which
   * may run in the user's browser. `other`: a shell script, or another language.
   */
  usedBy: 'node' | 'browser-test' | 'cypress' | 'app' | 'other';
  host: string;
  /** Set when the address, or its port, is only the default of this variable. */
  variable?: string | undefined;
  /** Set for a database's URL. The login is not kept. */
  database?: string | undefined;
  /** In a test, an address is as often a sample as a server. */
  isInTest: boolean;
}

/** Where a limit kept the scan from reading on. */
export interface Cut {
  file: string;
  limit: 'file-size' | 'line-length' | 'places';
}

/** What the tracked config, scripts and source say about ports and databases on this machine. */
export interface Findings {
  listens: FixedListen[];
  /** A variable may override some. `fixedAddresses` in `plan.ts` gives the rest. */
  addresses: LocalAddress[];
  cuts: Cut[];
}

/** What the journal keeps of a repository that is too large to search on every `up`. */
export interface KeptScan extends KeptSearch {
  /** Changes when one of the files does. */
  stamp: string;
  found: Findings;
}

export interface ScanFacts extends Findings {
  toKeep?: KeptScan;
}
