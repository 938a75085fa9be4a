import type { Moves } from '../env/plan/moves.ts';
import { DEAD_PORT } from '../env/plan/urls.ts';

/** Containers that another tool runs, such as Supabase's, and that the worktree shares with the main checkout. */
export interface ForeignStack {
  file: string;
  ports: number[];
  /** The commands that reset or stop it for every checkout. */
  commands: string;
}

/** Such a stack that the worktree has to itself, through variables that the tool reads. */
export interface ToolStack extends Omit<ForeignStack, 'ports'> {
  /** `original` is the main checkout's port, if it is known. */
  ports: { original: number | undefined; variables: string[] }[];
  /** The other variables that keep it apart. */
  values: Record<string, string>;
  /** The env file, which the tool loads, that gets all of them. */
  carrier: string | undefined;
  isExported: boolean;
  start: string;
}

export const asForeign = ({ file, ports, commands }: Pick<ToolStack, keyof ForeignStack>): ForeignStack => ({
  file,
  ports: ports.flatMap(({ original }) => original ?? []),
  commands,
});

/** Each port with its key in the plan, and its name in reports. */
export const portsOf = ({ file, ports, isExported }: ToolStack) =>
  ports.map(({ original, variables }) => {
    const label = `${isExported ? '' : `${file}:`}${variables[0]}`;
    return { key: String(original ?? label), label, variables };
  });

export const valuesOf = (stack: ToolStack, moves: Moves): [string, string][] => [
  ...Object.entries(stack.values),
  ...portsOf(stack).flatMap(({ key, variables }) =>
    variables.map((name): [string, string] => [name, String(moves.ports[key] ?? DEAD_PORT)]),
  ),
];
