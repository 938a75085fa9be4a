import type { Setting } from '../../env/plan/view.ts';
import { ofAllEngines } from '../engines.ts';

const UNSUPPORTED_ENGINES =
  'libsql|turso|sqlserver|sqlsrv|mssql|oracle|oci|cockroach(?:db)?|clickhouse|neo4j|bolt|cassandra|couch(?:db|base)|snowflake|edgedb|gel|surreal(?:db)?|firebird|db2|arango(?:db)?|rethinkdb|influx(?:db)?|prisma';
const OTHER_SCHEME = new RegExp(
  String.raw`(?<![\w+.-])(?:(?:${UNSUPPORTED_ENGINES}|[\w+-]{0,20}sentinel)(?:\+\w+)?://|(?:jdbc|r2dbc):(?!sqlite|h2:mem|tc:))`,
  'i',
);
const CONNECTION_STRING = /(?:^|[;:])\s*(?:database|initial catalog|dbname)\s*=/i;
const ADDRESS_VARIABLE = new RegExp(
  `(?:^|_)(?:DB|DATABASE|DATASOURCE|SQL|${ofAllEngines('stems').join('|')}|VALKEY|${UNSUPPORTED_ENGINES})` +
    '(?:_(?:TEST|DEV|PRISMA|DIRECT|CONNECTION))?_?(?:URL|URI|DSN|CONN(?:ECTION)?_?STR(?:ING)?)(?:_[A-Z_]+)?$' +
    '|^DIRECT_URL$|^ConnectionStrings__',
  'i',
);
/** What 1Password, dotenvx, SOPS and the clouds' secret stores put in place of a value. */
const SECRET_REFERENCE =
  /^(?:op|bws|sm|ssm|gcp|doppler|infisical|keeper|ref\+\w+):\/\/|^(?:encrypted|vault|ssm|arn:aws):|^ENC\[|^@Microsoft\.KeyVault/;

export const isSecretReference = (value: string): boolean => SECRET_REFERENCE.test(value);

/** Whether the server, the database's name or the login comes from something that we cannot evaluate. */
export function hasUnknownAddress({ value, pieces }: Setting): boolean {
  if (!pieces.some(({ isUnknown }) => isUnknown)) return false;
  // A lone `$word` in a login is most often part of the password.
  const withoutLogin = value.replace(
    /^.*@|\?(?!.*(?:host|port|dbname)=).*|(?:password|pwd)\W[^\s;&]*/gis,
    '',
  );
  return value.includes('$(') || /\$[\w{]/.test(withoutLogin);
}

/** For a value in which no database was found: whether it names one all the same. */
export function looksLikeDatabase({ name, value }: Setting): boolean {
  const isJsonObject = /^\s*\{/.test(value) && /"(?:database|dbname)\\?"\s*:/i.test(value);
  if (OTHER_SCHEME.test(value) || CONNECTION_STRING.test(value) || isJsonObject) return true;
  const isHarmless =
    /^(?:$|\.{0,2}\/|file:|sqlite|pglite:|memory|(?:true|false|null|none|\d+)$)|:memory:|:mem:/i;
  // DATABASE_URL_REPLICA holds an address, but DATABASE_URL_TIMEOUT does not.
  const mayHoldAddress = /(?:URL|URI|DSN|STR(?:ING)?)$|__/i.test(name) || /[:@$]/.test(value);
  return ADDRESS_VARIABLE.test(name) && mayHoldAddress && !isHarmless.test(value);
}
