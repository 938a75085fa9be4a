import { type Framework, PORT_FLAG } from './framework.ts';

/** `dev.port` in JSON, and in each of TOML's three spellings. */
const DEV_PORT = [
  /"dev"\s*:\s*\{[^{}]*?"port"\s*:\s*(\d+)/,
  /^[ \t]*\[[ \t]*dev[ \t]*\][^[]*?^[ \t]*port[ \t]*=[ \t]*([\d_]+)/m,
  /^[ \t]*dev(?:\.|[ \t]*=[ \t]*\{[^}]*?\b)port[ \t]*=[ \t]*([\d_]+)/m,
];

function readPort(text: string): number | undefined {
  const code = text.replace(/\/\*\s[\s\S]*?\*\/|(?:^|\s)(?:\/\/|#).*/g, '');
  const port = DEV_PORT.map((pattern) => code.match(pattern)?.[1]).find(Boolean);
  return Number(port?.replaceAll('_', '')) || undefined;
}

/** Its data and databases are in `features/tools/wrangler.ts`. Under Cloudflare's Vite plugin, the server is Vite. */
export const wrangler = {
  name: 'Wrangler',
  script: {
    command: /\bwrangler(?:@\S+)? dev\b/,
    port: 8787,
    readsPort: 'nowhere',
    portArguments: PORT_FLAG,
    portFiles: ['wrangler.json', 'wrangler.jsonc', 'wrangler.toml'],
    readPort,
  },
} satisfies Framework;

export const wranglerPages = {
  name: 'Wrangler Pages',
  script: { ...wrangler.script, command: /\bwrangler(?:@\S+)? pages dev\b/, port: 8788 },
} satisfies Framework;
