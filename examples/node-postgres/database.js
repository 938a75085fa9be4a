import postgres from 'postgres';

export const sql = postgres(process.env.DATABASE_URL, { onnotice: () => {} });

export async function describeNotes() {
  const [{ name }] = await sql`select current_database() as name`;
  const notes = await sql`select text from notes order by id`;
  return `${name}: ${notes.map(({ text }) => text).join(', ')}`;
}
