import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { AGAIN, WtEnvError } from '../../shared/errors.ts';
import type { ServedUrl } from '../../shared/start-reports.ts';
import type { Notice } from '../notices.ts';
import { FIRST_SYSTEM_PORT } from '../redirect/table.ts';
import { describeHolder, findHolders, type Holder } from './holders.ts';
import { logReader, readLog } from './log.ts';
import type { Address, Launch } from './plan.ts';
import { type Answer, askForPage } from './probe.ts';
import { isAppRunning, type Place, readRecord } from './record.ts';

const POLL_MS = 150;
const SHOWN_LINES = 30;
/** With no URL to wait for, a command counts as started once it has been silent this long, or has run four times as long. */
const SETTLE_MS = 4000;
/** How long a silent command of the user's own gets to start the apps that do not answer yet. */
const OTHER_APPS_MS = 10_000;
const LOOPBACK: Record<string, string> = { '0.0.0.0': '127.0.0.1', '::': '::1' };

export interface Waiting {
  seconds: number;
  signal: AbortSignal | undefined;
  onLine(line: string): void;
  /** The ports that the checkout's own containers publish. It throws if one of them has failed. */
  publishedPorts(): Promise<number[]>;
}

const urlOf = ({ port, isHttps }: Pick<Address, 'port' | 'isHttps'>): string =>
  `${isHttps ? 'https' : 'http'}://localhost:${port}`;

function failureWithLog(
  id: string,
  message: string,
  hint = 'For the whole log, run: wt-env logs',
): WtEnvError {
  const lines = readLog(id, SHOWN_LINES).map((line) => stripVTControlCharacters(line).slice(0, 500));
  return new WtEnvError(message, { output: lines.join('\n').replace(/^\n+|\s+$/g, ''), hint });
}

export const portTaken = (holder: Holder): WtEnvError =>
  new WtEnvError(
    `Port ${holder.port} is held by ${describeHolder(holder)}, which \`wt-env start\` did not start.`,
    {
      hint: `Stop that program${holder.whose === 'here' ? ', or the whole app with `wt-env stop`' : ''}, ${AGAIN}`,
    },
  );

/** Asks each port that is listened on, in the background, so that a crash is seen while a page compiles. */
function prober(signal: AbortSignal) {
  const answers = new Map<number, Answer>();
  const asking = new Set<number>();
  const ask = async (port: number, isHttps: boolean, hosts: string[]): Promise<void> => {
    if (asking.has(port) || answers.has(port)) return;
    asking.add(port);
    for (const host of hosts) {
      const answer = answers.get(port) ?? (await askForPage(host, port, isHttps, signal));
      if (answer) answers.set(port, answer);
    }
    asking.delete(port);
  };
  return { answers, ask };
}

/** A socket on `::` takes IPv4 too, even where the machine has no `::1`. */
const hostsOf = (holders: Holder[]): string[] => [
  ...new Set([...holders.map(({ address }) => LOOPBACK[address] ?? address), '127.0.0.1']),
];

async function timedOut(place: Place, missing: Address[], seconds: number): Promise<WtEnvError> {
  const own = (await findHolders(place)).filter(({ whose }) => whose === 'started').map(({ port }) => port);
  const others = [...new Set(own)].filter((port) => !missing.some((address) => address.port === port));
  const instead = others.length > 0 ? ` The app listens on port ${others.join(', ')}.` : '';
  return failureWithLog(
    place.id,
    `${missing.map(urlOf).join(' and ')} did not answer within ${seconds} s.${instead}`,
    `If it only needs longer, run: wt-env start --timeout ${seconds * 4}`,
  );
}

/** Waits until the checkout's own processes and containers answer at the addresses. Throws on a crash or a time-out. */
export async function awaitAnswers(
  place: Place,
  { addresses, isCustom, commands }: Launch,
  { seconds, signal, onLine, publishedPorts }: Waiting,
): Promise<{ urls: ServedUrl[]; warnings: Notice[] }> {
  const over = new AbortController();
  const { answers, ask } = prober(over.signal);
  const log = logReader(place.id);
  const ofProcesses = addresses.filter(({ isContainer }) => !isContainer);
  // These commands may serve on ports that nothing foretold.
  const explores = commands.length > 0 && (isCustom || ofProcesses.length === 0);
  const began = Date.now();
  let [lastNews, answered] = [began, 0];
  try {
    for (; ; await sleep(explores ? 2 * POLL_MS : POLL_MS, undefined, { signal })) {
      const found = [...answers].filter(
        ([port, { status }]) => status && !addresses.some((address) => address.port === port),
      );
      const missing = addresses.filter(({ port }) => !answers.has(port));
      const [isRunning, published] = await Promise.all([isAppRunning(place.id), publishedPorts()]);
      const holders = await findHolders(place, explores ? undefined : missing.map(({ port }) => port));
      const record = readRecord(place.id);
      if (!isRunning && record?.failure) throw failureWithLog(place.id, record.failure);
      if (record?.commands === undefined) throw new WtEnvError('The app was stopped while it was starting.');

      const lines = log.next();
      for (const line of lines) onLine(line);
      if (lines.length > 0 || answers.size > answered) [lastNews, answered] = [Date.now(), answers.size];
      const [silence, spent] = [Date.now() - lastNews, Date.now() - began];
      const isLate = spent > seconds * 1000;

      const isOwn = ({ whose }: Holder): boolean => whose === 'started' || whose === 'here';
      const on = (port: number): Holder[] => holders.filter((holder) => holder.port === port);
      const isServed = ({ port }: Address): boolean => published.includes(port) || on(port).some(isOwn);
      for (const address of missing) {
        const { port, isHttps } = address;
        const stranger = on(port).find(({ whose }) => whose === 'stranger');
        if (stranger && !published.includes(port) && !address.isContainer) throw portTaken(stranger);
        if (isServed(address)) void ask(port, isHttps, hostsOf(on(port)));
      }
      for (const { port, whose } of explores ? holders : [])
        if (whose === 'started' && port < FIRST_SYSTEM_PORT) void ask(port, false, hostsOf(on(port)));

      const hasOwnAnswer = found.length > 0 || ofProcesses.some((address) => !missing.includes(address));
      if (
        commands.length > 0 &&
        record.keeper !== undefined &&
        !isRunning &&
        !hasOwnAnswer &&
        published.length === 0
      )
        throw failureWithLog(
          place.id,
          `\`${record.commands.join('` and `')}\` ended, and left nothing running.`,
        );
      const isSettled = silence > SETTLE_MS || spent > 4 * SETTLE_MS || isLate;
      const givesUpOnOthers =
        isCustom &&
        hasOwnAnswer &&
        !missing.some((address) => address.isContainer || isServed(address)) &&
        (silence > OTHER_APPS_MS || isLate);
      const isDone =
        missing.length === 0 ? !explores || hasOwnAnswer || isSettled || !isRunning : givesUpOnOthers;
      if (!isDone && isLate) throw await timedOut(place, missing, seconds);
      if (!isDone) continue;

      // Beside a known app, other ports are those of debuggers and hot reloading.
      const unforeseen = ofProcesses.every((address) => missing.includes(address)) ? found : [];
      const served = [
        ...addresses.filter((one) => !missing.includes(one)),
        ...unforeseen.map(([port]) => ({ port, name: null })),
      ];
      const urls = served.map(({ port, name }) => {
        const { isHttps = false, status = null } = answers.get(port) ?? {};
        return { url: urlOf({ port, isHttps }), name, status };
      });
      const warnings = [
        ...missing.map((address): Notice => ({ kind: 'not-served', subject: urlOf(address) })),
        ...urls
          .filter(({ status }) => (status ?? 0) >= 500)
          .map(
            ({ url, status }): Notice => ({
              kind: 'server-error',
              subject: url,
              detail: `${status}`,
              command: 'wt-env logs',
            }),
          ),
      ];
      return { urls, warnings };
    }
  } finally {
    over.abort();
    log.close();
  }
}
