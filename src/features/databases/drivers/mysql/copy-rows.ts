import { type Connection, identifier, type Row } from './connection.ts';

const BATCH_BYTES = 256 * 1024;

/** Types that the server prints as plain ASCII and reads back from it. */
const PRINTED =
  /^((tiny|small|medium|big)?int|decimal|float|double|date|datetime|time|timestamp|year|uuid|inet\d)$/;

function selected({ name = '', type = '' }: Row): string {
  // A FLOAT prints with six digits, which is fewer than it holds.
  if (type === 'float') return `${identifier(name)} + 0e0`;
  return PRINTED.test(type) ? identifier(name) : `cast(${identifier(name)} as binary)`;
}

function literalWriter({ type = '' }: Row): (value: Buffer) => string {
  if (PRINTED.test(type)) return (value) => `'${value.toString('latin1')}'`;
  const bytes = (value: Buffer): string => `from_base64('${value.toString('base64')}')`;
  return type === 'json' ? (value) => `convert(${bytes(value)} using utf8mb4)` : bytes;
}

export interface TableCopy {
  /** Quoted, with their databases. */
  from: string;
  to: string;
  columns: Row[];
}

/** Streams rows through this process: `INSERT … SELECT` would lock the source's rows or lose the snapshot. */
export async function copyRows(reader: Connection, writer: Connection, table: TableCopy): Promise<void> {
  const { from, to, columns } = table;
  const writers = columns.map(literalWriter);
  const insert = `insert into ${to} (${columns.map(({ name = '' }) => identifier(name))}) values `;
  let batch = '';
  let inserting: Promise<unknown> = Promise.resolve();
  // The server takes one batch while we read the next.
  const flush = async (): Promise<void> => {
    await inserting;
    inserting = writer.rows(insert + batch);
    inserting.catch(() => {});
    batch = '';
  };
  for await (const row of reader.stream(`select ${columns.map(selected)} from ${from}`)) {
    const values = `(${writers.map((write, index) => (row[index] === null ? 'null' : write(row[index])))})`;
    if (batch && batch.length + values.length > BATCH_BYTES) await flush();
    batch += batch ? `,${values}` : values;
  }
  if (batch) await flush();
  await inserting;
}
