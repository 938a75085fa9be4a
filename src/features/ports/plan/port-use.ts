import { isLocalHost } from '../../../shared/local-host.ts';
import { ENGINES, ofAllEngines } from '../../databases/engines.ts';
import { findLocalEndpoints } from '../../env/plan/urls.ts';
import type { Setting, View } from '../../env/plan/view.ts';

const PORT_VARIABLE = /^(.*?_|PG|)PORT(?:_([A-Z]+)|\d)?$/;

/** After `PORT_`, a word that says which port it is. */
const QUALIFIER =
  /^(?:TEST(?:ING)?|DEVELOPMENT|LOCAL|HOST|PUBLIC|PRIVATE|EXTERNAL|INTERNAL|EXPOSED|FORWARD|NUM(?:BER)?|SSL|TLS|TCP|UDP|READ|WRITE|REPLICA|SECOND(?:ARY)?)$/;

/** After `PORT_`, a word that says the number is something else. */
const MEASURE =
  /^(?:\w*TIMEOUT|OFFSET|BAUD\w*|\w*RATE|SPEED|COUNT|SIZE|LIMIT|RANGE|STEP|INCREMENT|RETRY|RETRIES|ATTEMPTS|DELAY|WAIT|INTERVAL|TTL|MS|INDEX|ID|MODE|ENABLED?|MIN|MAX)$/;

/** Before `_PORT`, a word for a hardware port, a switch or a bound. */
const NOT_A_SERVER =
  /(?:^|_)(?:SERIAL|COM|USB|UART|TTY|MIDI|GPIO|I2C|SPI|USE|SHOW|HIDE|ENABLE|STRICT|MIN|MAX)_$/;

/** Smaller numbers are flags and counts, apart from the well-known ports. */
const LOWEST_PORT = 80;

const LISTEN_VARIABLE = /(?:^|_)(?:LISTEN|BIND|(?:HTTP|SERVER|LISTEN|BIND|APP)_ADDR(?:ESS)?)$|^ADDR$/;

/** Servers that a project connects to and does not run itself. */
const OTHERS_SERVER = new RegExp(
  String.raw`(?:^|_)(?:${ofAllEngines('stems').join('|')}|DB|DATABASE|SQL|PGBOUNCER|MSSQL|ORACLE|VALKEY|CACHE|MEMCACHED?|SMTP|IMAP|E?MAIL\w*|RABBIT\w*|AMQP|BROKER|KAFKA|NATS|MQTT|ELASTIC\w*|OPENSEARCH|ES|MEILI\w*|TYPESENSE|SOLR|S3|MINIO|LOCALSTACK|CLICKHOUSE|CASSANDRA|NEO4J|INFLUX\w*|QDRANT|OLLAMA|LDAP|S?FTP|SSH|STATSD|JAEGER|OTEL|DD|PUSHER|KEYCLOAK|TEMPORAL|VAULT|CONSUL)_?$`,
);

const OWN_SERVER =
  /(?:^|_)(?:APP|API|WEB|WWW|SERVER|SERVICE|HTTPS?|BACKEND|FRONTEND|CLIENT|UI|ADMIN|AUTH|GATEWAY|WORKER|DEV|VITE|HMR|WS|SOCKET|GRPC|GRAPHQL|METRICS|DEBUG|STORYBOOK|DOCS)_$/;

const WELL_KNOWN_PORTS = new Set([
  ...[22, 25, 465, 587, 1025, 1433, 1521, 5672, 9092, 9200, 11211],
  ...Object.values(ENGINES).flatMap(({ port }) => port || []),
]);

/** A variable such as `REDIS_HOST=localhost`, with no `REDIS_PORT` beside it. */
export function isLoneHost({ name, value, view }: Setting): boolean {
  const prefix = name.match(/^(.+)HOST$/)?.[1];
  return (
    prefix !== undefined &&
    OTHERS_SERVER.test(prefix) &&
    (isLocalHost(value) || value.startsWith('/')) &&
    !view.definition(`${prefix}PORT`)
  );
}

interface PortUse {
  port: number;
  /** `listens`: one of the project's servers opens it. `connects`: the project is a client of it. */
  role: 'listens' | 'connects';
}

const URL_VARIABLES = new WeakMap<View, Map<number, string[]>>();

/** The variables whose local URLs name each port. Each view is searched once. */
function urlVariablesOf(view: View): Map<number, string[]> {
  const known = URL_VARIABLES.get(view);
  if (known) return known;
  const byPort = new Map<number, string[]>();
  for (const name of view.names()) {
    for (const { port } of findLocalEndpoints(view.value(name) ?? ''))
      if (!byPort.get(port)?.push(name)) byPort.set(port, [name]);
  }
  URL_VARIABLES.set(view, byPort);
  return byPort;
}

/** `unsure`: a name such as `PORT_BILLING`, when neither its words nor a local URL show it to be a port. */
export function holdsPort({ name, value, view }: Setting): boolean | 'unsure' {
  const [, prefix, suffix] = name.match(PORT_VARIABLE) ?? [];
  const port = /^\d+$/.test(value) ? Number(value) : 0;
  const isInRange = (port >= LOWEST_PORT && port <= 65535) || WELL_KNOWN_PORTS.has(port);
  if (prefix === undefined || !isInRange || NOT_A_SERVER.test(prefix) || MEASURE.test(suffix ?? ''))
    return false;
  if (!suffix || QUALIFIER.test(suffix) || OWN_SERVER.test(`${suffix}_`) || OTHERS_SERVER.test(suffix))
    return true;
  return (
    urlVariablesOf(view)
      .get(port)
      ?.some((other) => other.includes(suffix)) || 'unsure'
  );
}

/** A port that comes from a command, or from a variable that nothing sets. */
export const isUnknownPort = ({ name, pieces }: Setting): boolean =>
  /(?:^|_)PORT$/.test(name) && pieces.some(({ isUnknown }) => isUnknown);

/** The port that a variable holds and what it is for, unless the port is on another machine. */
export function portUseOf(setting: Setting): PortUse | undefined {
  const { name, value, view } = setting;
  const listenPort = LISTEN_VARIABLE.test(name) && value.match(/^(?:localhost|[\d.]+|\[::\])?:(\d+)$/)?.[1];
  if (listenPort) return { port: Number(listenPort), role: 'listens' };
  if (holdsPort(setting) !== true) return undefined;
  const [, lead, suffix = ''] = name.match(PORT_VARIABLE) ?? [];
  // PORT_REDIS is read as REDIS_PORT.
  const prefix = lead || (suffix && `${suffix}_`);
  const port = Number(value);
  if (prefix === '') return { port, role: 'listens' };
  const host = ['HOST', 'HOSTNAME', 'SERVER', 'ADDRESS']
    .map((part) => view.value(prefix + part))
    .find(Boolean);
  const isPlainlyLocal = !host || host.startsWith('/') || host === '::1';
  if (!isPlainlyLocal && !isLocalHost(host.replace(/^\w+:\/\/|[:/]\d*$/g, ''))) return undefined;
  const isOthers = OTHERS_SERVER.test(prefix) || prefix.split('_').some((word) => OTHERS_SERVER.test(word));
  const hasLogin = ['USER', 'USERNAME', 'PASSWORD', 'DATABASE'].some((part) =>
    view.definition(prefix + part),
  );
  // A host name or a login beside a port usually means that the project connects to it.
  const isClient = !OWN_SERVER.test(prefix) && (hasLogin || (host !== undefined && host !== '0.0.0.0'));
  return { port, role: isOthers || isClient || WELL_KNOWN_PORTS.has(port) ? 'connects' : 'listens' };
}
