import { describeNotes, sql } from './database.js';

const [command, text] = process.argv.slice(2);
if (command === 'migrate') await sql`create table if not exists notes (id serial, text text not null)`;
if (command === 'add') await sql`insert into notes (text) values (${text})`;
console.log(await describeNotes());
await sql.end();
