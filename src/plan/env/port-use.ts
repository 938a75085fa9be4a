import { isLocalHost } from '../../shared/local-host.ts';
import type { Setting } from './view.ts';

const PORT_VARIABLE = /^(.*?_|PG|)PORT(?:_[A-Z]+|\d)?$/;

const LISTEN_VARIABLE = /(?:^|_)(?:LISTEN|BIND|(?:HTTP|SERVER|LISTEN|BIND|APP)_ADDR(?:ESS)?)$|^ADDR$/;

/** Servers that a project dials and does not run itself. */
const OTHERS_SERVER =
  /(?:^|_)(?:DB|DATABASE|SQL|PG|PGBOUNCER|POSTGRES(?:QL)?|MYSQL|MARIADB|MSSQL|ORACLE|REDIS|VALKEY|CACHE|MEMCACHED?|MONGO(?:DB)?|SMTP|IMAP|E?MAIL\w*|RABBIT\w*|AMQP|BROKER|KAFKA|NATS|MQTT|ELASTIC\w*|OPENSEARCH|ES|MEILI\w*|TYPESENSE|SOLR|S3|MINIO|LOCALSTACK|CLICKHOUSE|CASSANDRA|NEO4J|INFLUX\w*|QDRANT|OLLAMA|LDAP|S?FTP|SSH|STATSD|JAEGER|OTEL|DD|PUSHER|KEYCLOAK|TEMPORAL|VAULT|CONSUL)_?$/;

const OWN_SERVER =
  /(?:^|_)(?:APP|API|WEB|WWW|SERVER|SERVICE|HTTPS?|BACKEND|FRONTEND|CLIENT|UI|ADMIN|AUTH|GATEWAY|WORKER|DEV|VITE|HMR|WS|SOCKET|GRPC|GRAPHQL|METRICS|DEBUG|STORYBOOK|DOCS)_$/;

const WELL_KNOWN_PORTS = new Set([
  22, 25, 465, 587, 1025, 1433, 1521, 3306, 5432, 5672, 6379, 9092, 9200, 11211, 27017,
]);

/** A service that the project dials on this machine, at a port that no variable gives. */
export function isLoneHost({ name, value, view }: Setting): boolean {
  const prefix = name.match(/^(.+)HOST$/)?.[1];
  return (
    prefix !== undefined &&
    OTHERS_SERVER.test(prefix) &&
    (isLocalHost(value) || value.startsWith('/')) &&
    !view.definition(`${prefix}PORT`)
  );
}

export interface PortUse {
  port: number;
  /** `listens`: a server of the project's. `dials`: a server on this machine, maybe the project's. */
  role: 'listens' | 'dials';
}

/** What a variable that holds a port is for. Nothing, when it is for another host. */
export function portUseOf({ name, value, view }: Setting): PortUse | undefined {
  const listenPort = LISTEN_VARIABLE.test(name) && value.match(/^(?:localhost|[\d.]+|\[::\])?:(\d+)$/)?.[1];
  if (listenPort) return { port: Number(listenPort), role: 'listens' };
  const prefix = name.match(PORT_VARIABLE)?.[1];
  const port = Number(value);
  if (prefix === undefined || !/^\d+$/.test(value) || port < 1 || port > 65535) return undefined;
  if (prefix === '') return { port, role: 'listens' };
  const host = ['HOST', 'HOSTNAME', 'SERVER', 'ADDRESS']
    .map((part) => view.value(prefix + part))
    .find(Boolean);
  if (
    host &&
    !host.startsWith('/') &&
    !isLocalHost(host.replace(/^\w+:\/\/|[:/]\d*$/g, '')) &&
    host !== '::1'
  )
    return undefined;
  const isOthers = OTHERS_SERVER.test(prefix) || prefix.split('_').some((word) => OTHERS_SERVER.test(word));
  const hasLogin = ['USER', 'USERNAME', 'PASSWORD', 'DATABASE'].some((part) =>
    view.definition(prefix + part),
  );
  // A host beside a port is most often there to be dialled.
  const isDialled = !OWN_SERVER.test(prefix) && (hasLogin || (host !== undefined && host !== '0.0.0.0'));
  return { port, role: isOthers || isDialled || WELL_KNOWN_PORTS.has(port) ? 'dials' : 'listens' };
}
