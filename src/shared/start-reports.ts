import type { Outcome, WatchReport } from './reports.ts';

interface AboutCheckout {
  name: string;
  path: string;
}

export interface ServedUrl {
  url: string;
  /** The app's or the service's, if it is known. */
  name: string | null;
  /** Of the answer to `/`; `null` if that was not HTTP. */
  status: number | null;
}

export interface StartReport extends Outcome, AboutCheckout {
  /** Whether it was running before this call. */
  wasRunning: boolean;
  /** Those that have answered. */
  urls: ServedUrl[];
  commands: string[];
  /** The Compose services. */
  services: string[];
  /** The log's path; `null` if `start` has launched nothing. */
  log: string | null;
  /** A finding makes `start` fail. */
  watch: WatchReport;
}

export interface StopReport extends Outcome, AboutCheckout {
  wasRunning: boolean;
  /** The Compose services that were stopped. */
  services: string[];
}

export interface LogsReport extends AboutCheckout {
  version: 1;
  running: boolean;
  /** The log's path; `null` before the first `start`. */
  log: string | null;
  lines: string[];
}
