import type { ConfigReader, Framework } from './framework.ts';

/** The Supabase CLI runs one stack for all checkouts, so its ports must not move. */
const read: ConfigReader = (text, file, { foreignStacks }) => {
  const stated = [...text.matchAll(/^\s*\w*port\s*=\s*(\d+)/gm)].map(([, port]) => Number(port));
  const commands = '`supabase db reset` and `supabase stop`';
  foreignStacks.push({ file, ports: [54321, 54322, ...stated], commands });
};

export const supabase = {
  name: 'Supabase',
  configFiles: [{ endings: ['supabase/config.toml'], read }],
} satisfies Framework;
