import { shellQuote } from '../shared/shell-quote.ts';
import { ask } from './ask.ts';
import { Ports } from './ports.ts';
import { say } from './say.ts';
import type { Worktree } from './worktree.ts';

/** Where each program's arguments hold ports: `-ti:3000`, `tcp:3000,4000`; `3000/tcp`, `-n tcp 3000`. */
const PORT_LISTS: Record<string, RegExp> = { lsof: /(?<=^[^/]*:)[\d,]+$/, fuser: /^\d+(?=$|\/tcp$)/ };

/** For the wrappers of `lsof` and `fuser`: their arguments as shell words, with the worktree's ports in them. */
export function movedArguments([program = '', ...args]: string[], worktree: Worktree | undefined): string {
  const move = (digits: string): string => {
    const port = Number(digits);
    const lookUp = (): number | undefined => {
      const table = worktree?.table();
      return worktree && table && new Ports(worktree).moved(table, port, 'listen');
    };
    if (worktree?.table() && !lookUp())
      ask({ use: 'dial', port, directory: worktree.directory }, worktree.root);
    const moved = lookUp();
    if (moved) say(`${program} looks at port ${moved}, this worktree's port for ${port}.`);
    return String(moved ?? digits);
  };
  const moveAll = (list: string): string => list.replace(/\d+/g, move);
  return args.map((word) => shellQuote(word.replace(PORT_LISTS[program] ?? /$^/, moveAll))).join(' ');
}
