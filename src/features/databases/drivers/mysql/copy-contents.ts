import type { Copy } from '../driver.ts';
import { COPY_MODE, type Connection, connect, errorNumber, identifier, type Row } from './connection.ts';
import { copyRows } from './copy-rows.ts';
import { type Move, retarget } from './retarget.ts';

/** The event that carries our mark. */
export const MARK_EVENT = 'wt_env_mark';

const TABLES = `select table_name as name, table_type as type, engine as engine, data_length as size
  from information_schema.tables where table_schema = ? and table_type <> 'TEMPORARY'
  order by table_type <> 'SEQUENCE'`;
const COLUMNS = `select table_name as owner, column_name as name, data_type as type
  from information_schema.columns where table_schema = ? and coalesce(generation_expression, '') = ''
  order by ordinal_position`;
const ROUTINES = `select routine_name as name, routine_type as type from information_schema.routines
  where routine_schema = ? order by routine_type`;
const TRIGGERS = `select trigger_name as name, 'TRIGGER' as type from information_schema.triggers
  where trigger_schema = ? order by action_order`;
const EVENTS = `select event_name as name, 'EVENT' as type from information_schema.events
  where event_schema = ? and event_name <> '${MARK_EVENT}'`;

/** These engines keep their rows elsewhere, and an insert would go there. */
const HOLDS_NO_ROWS = /^(mrg_myisam|federated|connect|spider)$/i;
/** A view names a table, column or function that does not exist, or not yet. */
const UNRESOLVED = [1054, 1146, 1305, 1356];
/** Without it we are the definer, who unlike the original one is sure to have rights in the copy. */
const DEFINER = /^(CREATE (?:ALGORITHM=\w+ )?)DEFINER=`(?:[^`]|``)*`(?:@`(?:[^`]|``)*`)? /;

class ContentsCopy {
  constructor(
    private readonly copy: Copy,
    private readonly reader: Connection,
    private readonly writer: Connection,
    private readonly move: Move,
  ) {}

  /** Creates an object as it is defined in the source, under the settings that it was defined with. */
  async define({ name = '', type = '' }: Row): Promise<void> {
    const kind = /TABLE|VERSIONED|SEQUENCE/.test(type) ? 'TABLE' : type;
    const [shown = {}] = await this.reader.rows(`show create ${kind} ${identifier(this.move.from, name)}`);
    const [, definition] = Object.entries(shown).find(([key]) => /^(Create |SQL Original)/.test(key)) ?? [];
    if (!definition)
      return this.copy.omitted(`the ${kind.toLowerCase()} ${name}, which this user may not read`);
    const { sql_mode = COPY_MODE, time_zone = '+00:00', collation_connection: collation = '' } = shown;
    await this.writer.rows(
      'set sql_mode = ?, time_zone = ?, collation_connection = ?',
      ...[sql_mode, time_zone, collation || 'utf8mb4_general_ci'],
    );
    await this.writer.rows(retarget(definition.replace(DEFINER, '$1'), this.move));
  }

  async copyTables(tables: Row[]): Promise<void> {
    const { from, to } = this.move;
    for (const table of tables) await this.define(table);
    const columns = new Map<unknown, Row[]>(tables.map(({ name }) => [name, []]));
    for (const column of await this.reader.rows(COLUMNS, from)) columns.get(column.owner)?.push(column);
    const total = tables.reduce((sum, { size }) => sum + Number(size), 0);
    let done = 0;
    for (const { name = '', engine = '', size } of tables) {
      if (HOLDS_NO_ROWS.test(engine)) continue;
      const table = {
        from: identifier(from, name),
        to: identifier(to, name),
        columns: columns.get(name) ?? [],
      };
      await copyRows(this.reader, this.writer, table);
      done += Number(size);
      this.copy.advance(done, total);
    }
  }

  /** Views may build on each other, so those that fail are tried again while any succeeds. */
  async defineViews(views: Row[]): Promise<void> {
    const waiting: Row[] = [];
    for (const view of views) {
      await this.define(view).catch((error) => {
        if (!UNRESOLVED.includes(errorNumber(error))) throw error;
        waiting.push(view);
      });
    }
    if (waiting.length < views.length) return this.defineViews(waiting);
    for (const { name } of waiting) this.copy.omitted(`the view ${name}, which is broken in the source`);
  }
}

/** Copies all that `from` holds, as of one instant, into the empty database `to`. */
export async function copyContents(copy: Copy, writer: Connection, from: string, to: string): Promise<void> {
  const reader = await connect(copy);
  await reader.rows(`use ${identifier(from)}`);
  await writer.rows(`use ${identifier(to)}`);
  await reader.rows('set session transaction isolation level repeatable read');
  await reader.rows('start transaction with consistent snapshot, read only');
  const list = (query: string): Promise<Row[]> => reader.rows(query, from);
  const [tables, routines, triggers, events] = await Promise.all([
    list(TABLES),
    list(ROUTINES),
    list(TRIGGERS),
    list(EVENTS),
  ]);
  const [server] = await reader.rows('select @@lower_case_table_names as folding');
  const names = [...tables, ...routines, ...triggers, ...events].map(({ name = '' }) => name.toLowerCase());
  const move = { from, to, objects: new Set(names), ignoresCase: Number(server?.folding) > 0 };
  const contents = new ContentsCopy(copy, reader, writer, move);

  // Triggers come after the rows, which must not fire them again.
  await contents.copyTables(tables.filter(({ type }) => type !== 'VIEW'));
  for (const routine of routines) await contents.define(routine);
  await contents.defineViews(tables.filter(({ type }) => type === 'VIEW'));
  for (const object of [...triggers, ...events]) await contents.define(object);
  await writer.rows(`set sql_mode = '${COPY_MODE}', names utf8mb4`);
  await reader.rows('commit');
  reader.close();
}
